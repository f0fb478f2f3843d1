"""The author reads a folder of contracts once, and deal rooms are built from what the text bears out."""

import datetime
import itertools
import json
import shutil
import stat
from contextlib import contextmanager

import docx
import pytest
from aiohttp import web
from making import prose
from scripted import prompt_of

from rootstill.core import RootstillError, load_config
from rootstill.core.config import BuildConfig
from rootstill.pipeline.opening import for_writing
from rootstill.rooms import run_rooms
from rootstill.rooms.deal.author_prompt import REMINDER, parse_description
from rootstill.rooms.deal.builder import Pool
from rootstill.rooms.deal.built_in import built_in_contracts
from rootstill.rooms.deal.own_contracts import sides_of
from rootstill.sampling.author import parts_of

CONTRACTS = [
    it.model_copy(update={"text": f"{it.text}\n{prose(it.name, 3000)}\n"})  # Or they would be one form.
    for it in built_in_contracts("train", 0, 48, 3000)
]


def honest(body):
    """An author that quotes each term of a known contract that is whole in its prompt."""
    prompt = prompt_of(body)
    if not (
        contract := next(
            (it for it in CONTRACTS if it.parties[0].name in prompt and it.parties[1].name in prompt), None
        )
    ):
        return json.dumps({"is_contract": False})
    fields = contract.model_dump(mode="json", include={"title", "parties", "signed", "ends"})
    clauses = [{"kind": term.kind, "passage": term.passage} for term in contract.terms if term.passage in prompt]
    return json.dumps({"is_contract": True} | fields | {"clauses": clauses})


def write_contracts(folder, count):
    folder.mkdir(exist_ok=True)
    for number, contract in enumerate(CONTRACTS[:count]):
        (folder / f"{number:02d}.txt").write_text(contract.text)
    return folder


@pytest.fixture
def folder(tmp_path, server):
    server.models["root"] = honest  # The author has the root's model unless it names one.
    return write_contracts(tmp_path / "contracts", len(CONTRACTS))


@pytest.fixture
def few(tmp_path, server):
    server.models["root"] = honest
    return write_contracts(tmp_path / "few", 3)


@pytest.fixture
def opened(config_file):
    @contextmanager
    def open_run(folder, **settings):
        build = {"kind": "deal", "contracts": str(folder), "train_rooms": 1, "min_docs": 20, "max_docs": 20}
        config = load_config(config_file, {"rooms.train": None, "rooms.build": build} | settings)
        with for_writing(config) as experiment:
            yield experiment

    return open_run


@pytest.fixture
def read(opened):
    def contracts(folder, **settings):
        with opened(folder, **settings) as experiment:
            return experiment.author().contracts

    return contracts


def contracts_in(rooms):
    tasks = (json.loads(file.read_text()) for file in rooms.glob("*/task.json"))
    return {name for task in tasks for name in task["rootstill"]["contracts"]}


def test_both_splits_cost_one_call_for_each_document_and_share_no_contract(cli, config_file, folder, server, tmp_path):
    (folder / "invoice.txt").write_text("Invoice 17: two boxes of paper, $40.")
    shutil.copy(folder / "00.txt", folder / "copy.txt")
    results = [
        cli(
            "rooms",
            "deal",
            folder,
            tmp_path / split,
            "--count",
            2,
            "--docs",
            "20:30",
            "--split",
            split,
            "--config",
            config_file,
        )
        for split in ("train", "eval")
    ]
    assert [(it.code, it.err) for it in results] == [(0, "")] * 2
    assert len(server.requests) == len(CONTRACTS) + 1
    assert "invoice.txt" in results[1].out
    assert contracts_in(tmp_path / "eval")
    assert not contracts_in(tmp_path / "train") & contracts_in(tmp_path / "eval")


@pytest.mark.parametrize(
    ("out", "more", "cause"),
    [
        ("rooms", [], "not empty"),
        ("new", ["--docs", "9:3"], "MIN"),
        ("new", ["--count", 0], "one room"),
        ("few/a", [], "inside"),
    ],
)
def test_a_mistake_is_refused_before_any_call(cli, config_file, few, server, tmp_path, out, more, cause):
    assert cause in cli("rooms", "deal", few, tmp_path / out, "--config", config_file, *more).err
    assert not server.requests + server.preflights


def test_a_folder_that_is_not_cuad_needs_a_config(cli, few, tmp_path):
    assert "--config" in cli("rooms", "deal", few, tmp_path / "out").err


def test_a_passage_that_is_not_in_the_text_gives_no_term(read, few, server):
    invented = "Either party may terminate this Agreement upon a change of control of the other, on a Tuesday."
    clauses = [{"kind": "change_of_control", "passage": invented}]
    server.models["root"] = lambda body: json.dumps(json.loads(honest(body)) | {"clauses": clauses})
    assert [contract.terms for contract in read(few)] == [()] * 3


def test_a_servers_fault_is_an_error_and_only_that_document_is_read_again(read, few, server):
    failing = CONTRACTS[2].parties[0].name
    server.models["root"] = lambda body: web.Response(status=503) if failing in prompt_of(body) else honest(body)
    with pytest.raises(RootstillError, match=r"02\.txt"):
        read(few, **{"author.concurrency": 1, "author.retries": 0})
    server.models["root"], server.requests = honest, []
    assert len(read(few)) == 3
    assert len(server.requests) == 1


def test_a_server_that_refuses_a_schema_is_asked_without(read, few, server):
    server.models["root"] = lambda body: web.Response(status=400) if "response_format" in body else honest(body)
    assert len(read(few)) == 3


def test_an_author_that_writes_white_space_under_the_schema_is_asked_without_it(read, few, server):
    runaway = {"content": "{" + " " * 200, "finish_reason": "length"}
    server.models["root"] = lambda body: runaway if "response_format" in body else honest(body)
    assert len(read(few)) == 3


def test_a_reply_that_is_no_json_is_asked_for_once_more(read, few, server):
    server.models["root"] = lambda body: honest(body) if REMINDER in prompt_of(body) else "It is a contract."
    assert len(read(few)) == 3


def test_a_server_that_never_gives_json_leaves_nothing_stored(read, few, server):
    server.models["root"] = lambda body: ""
    with pytest.raises(RootstillError, match="no reply in JSON"):
        read(few)
    server.models["root"] = honest
    assert len(read(few)) == 3


def test_a_reply_that_was_cut_off_is_asked_for_again_with_a_higher_limit(read, few, server):
    server.models["root"] = lambda body: {"content": honest(body)[:-30], "finish_reason": "length"}
    assert len(read(few)) == 3
    read(few)
    assert len(server.requests) == 3
    read(few, **{"author.max_tokens": 8000})
    assert len(server.requests) == 6


def test_another_model_reads_again(read, few, server):
    server.models["other"] = honest
    read(few)
    read(few, **{"author.model": "other"})
    assert len(server.asked("other")) == 3


def test_a_renamed_file_is_the_same_contract_and_costs_no_call(read, few, server):
    before = read(few)
    (few / "02.txt").rename(few / "02 final.txt")
    assert read(few) == before
    assert len(server.requests) == 3


def test_a_word_file_gives_the_same_terms(read, few, tmp_path):
    (word := tmp_path / "word").mkdir()
    document = docx.Document()
    for paragraph in CONTRACTS[0].text.split("\n\n"):
        document.add_paragraph(paragraph)
    document.save(word / "contract.docx")
    assert read(word)[0].terms == read(few)[0].terms


def test_a_long_contract_is_read_in_parts_that_fit(read, few, server):
    whole = read(few)
    (few / "00.txt").write_text(prose("recitals", 1500) + CONTRACTS[0].text)
    contract, server.requests = CONTRACTS[0], []
    head = " ".join(party.name for party in contract.parties)
    server.models["root"] = lambda body: honest({"messages": [{"content": head + prompt_of(body)}]})
    for name in ("01.txt", "02.txt"):
        (few / name).unlink()
    (parted,) = read(few, **{"author.context_tokens": 2400, "author.max_tokens": 500})
    assert len(server.requests) > 1
    assert max(len(prompt_of(body)) for body in server.requests) <= 3 * 1900
    assert [term.kind for term in parted.terms] == [term.kind for term in whole[0].terms]


@pytest.mark.parametrize(("length", "size"), list(itertools.product((1999, 2001, 7777, 50_000), (2000, 7000))))
def test_parts_hold_every_short_passage_whole(length, size):
    text = "".join(f"{number:05d}" for number in range(length))[:length]
    parts = parts_of(text, size)
    assert max(map(len, parts)) <= size
    assert all(any(text[start : start + 500] in part for part in parts) for start in range(0, length, 97))


@pytest.mark.parametrize(
    "reply",
    [
        'Here it is:\n```json\n{"signed": "2020-03-04", "clauses": [{"kind": "insurance", "passage": "A\nB"}]}\n```',
        '{"signed": "March 4th, 2020", "parties": 3, "clauses": [7, {"kind": "Insurance", "passage": "A B"}]}',
        '{"signed": "2020-03-04", "clauses": [{"kind": "insurance", "passage": "A B"}, {"passage": "C',
    ],
)
def test_a_reply_is_read_as_it_is_meant(reply):
    found = parse_description(reply)
    assert (found.signed, found.clauses) == (datetime.date(2020, 3, 4), (("insurance", "A B"),))


def test_copies_stay_on_one_side_and_further_contracts_move_none():
    def side_of(contracts):
        return {it.name: side for side, ours in sides_of(contracts).items() for it in ours}

    near = [
        it.model_copy(update={"name": f"near {it.name}", "title": "Copy", "text": f"Draft {it.text}"})
        for it in CONTRACTS
    ]
    forms = [
        it.model_copy(update={"name": f"form {it.name}", "text": prose(f"form {it.name}", 500)}) for it in CONTRACTS
    ]
    sides = side_of([*CONTRACTS, *near, *forms])
    assert {len({sides[prefix + it.name] for prefix in ("", "near ", "form ")}) for it in CONTRACTS} == {1}
    assert side_of(CONTRACTS[:20]).items() <= side_of(CONTRACTS).items()


def test_replies_and_rooms_are_as_private_as_the_contracts(cli, config_file, folder, tmp_path):
    folder.chmod(0o700)
    cli("rooms", "deal", folder, tmp_path / "out", "--count", 1, "--docs", 20, "--config", config_file)
    files = [*tmp_path.glob("run/author/*"), tmp_path / "out" / "room-000" / "task.json"]
    assert [stat.S_IMODE(file.stat().st_mode) & 0o077 for file in files] == [0, 0]


def test_a_configs_three_sides_share_no_contract(opened, folder):
    with opened(folder, **{"selection.rooms": 1, "rooms.build.eval_rooms": 1}) as experiment:
        sides = [set(experiment.rooms[side][0].task.rootstill.contracts) for side in ("train", "validation", "eval")]
    assert len(set.union(*sides)) == sum(map(len, sides))


def test_built_rooms_follow_the_contracts_text_and_the_author_but_no_path(opened, folder, server, tmp_path):
    def place(source, **settings):
        with opened(source, **settings) as experiment:
            return experiment.rooms["train"][0].folder

    server.models["other"] = honest
    first = place(folder)
    moved = folder.rename(tmp_path / "moved")
    assert place(moved) == first
    assert place(moved, **{"author.model": "other"}) != first
    (moved / "00.txt").unlink()
    assert place(moved) != first


def test_plan_calls_no_author(cli, config_file, few, server):
    settings = ["rooms.train=null", f"rooms.build={{kind: deal, contracts: {few}}}", "author.model=root"]
    checks = json.loads(cli("plan", config_file, *settings, "--json").out)
    assert {("rooms", "warn"), ("author", "ok")} <= {(check["topic"], check["verdict"]) for check in checks}
    assert not server.requests


def test_the_author_is_a_role_of_the_run_only_if_it_has_contracts_to_read():
    assert "author" not in load_config("gpu-1").roles
    assert load_config("gpu-1", ["rooms.build.contracts=mine"]).roles["author"].model == load_config("gpu-1").root.model


def test_contracts_are_refused_where_they_would_be_ignored():
    with pytest.raises(RootstillError, match="kind=deal"):
        BuildConfig().changed(contracts="mine")


def test_cuad_is_fetched_for_rooms_and_not_for_a_plan(cli, config_file, monkeypatch, tmp_path):
    fetched = []
    monkeypatch.setattr(run_rooms, "fetch_cuad", fetched.append)
    monkeypatch.setattr(run_rooms, "cuad_pool", lambda _, split, *more: Pool(sides_of(CONTRACTS)[split], "CUAD"))
    build = f"{{kind: deal, cuad_dir: {tmp_path / 'cuad'}, train_rooms: 1, eval_rooms: 1, max_docs: 20}}"
    assert cli("plan", config_file, "rooms.train=null", f"rooms.build={build}").code == 0
    assert not fetched
    assert cli("rooms", "build", config_file, "rooms.train=null", f"rooms.build={build}").code == 0
    assert set(fetched) == {tmp_path / "cuad"}
