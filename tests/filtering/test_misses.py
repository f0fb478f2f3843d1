"""With roots whose faults are known, misses are traced to their cause, and the filter keeps the better memo."""

import json
import random
from collections import Counter
from types import SimpleNamespace

import deal_memos
import pytest
from aiohttp import web
from making import grade, prose, rollout, write_task
from scripted import fence, prompt_of, turns

from rootstill.cli import run_stages
from rootstill.core import RunFolder, load_config
from rootstill.core.concurrency import run_async
from rootstill.core.config import FilterConfig
from rootstill.core.inputs import settings_of, why_stale
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.misses import misses_of
from rootstill.filtering.rules import Filter
from rootstill.pipeline.headroom import run_pastes
from rootstill.pipeline.opening import for_writing
from rootstill.pipeline.rounds import Round
from rootstill.rooms import load_rooms
from rootstill.rooms.building import write_rooms
from rootstill.rooms.generate import generate_rooms
from rootstill.rooms.mini import mini_room

REVIEW = "found = review('Red flags?', {}).wait()\n"
QUERY = "paths = list({}); found = dict(zip(paths, llm_query_batched([f'Red flags? {{context[p]}}' for p in paths])))\n"
ALL = "list(context)"
IDLE = "write_memo('We reviewed the data room.')\n"
NOTHING = "Nothing to report."


def build(folder, seed, size=100):
    (known,) = deal_memos.build_known(
        lambda out: generate_rooms(out, 1, (size, size), seed=seed, split="eval", doc_tokens=300), folder / "rooms"
    )
    return known


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return build(tmp_path_factory.mktemp("deal"), 0)


def perfect_replies(known):
    """A reader that is perfect for any criterion also copies the rows of a ledger."""
    store = known.room.store
    ledgers = {path: text for path in store.documents if "INV-" in (text := store.text(path))}
    return deal_memos.replies_by_path(known) | ledgers


@pytest.fixture
def episodes(config_file, server):
    """Sample and grade a room once with each program, and with `paste` first with no root. Return the candidates."""

    def run(room, replies, *programs, settings=(), paste=False):
        texts = {path: room.store.text(path).strip() for path in room.store.documents}
        queue = iter(programs)
        server.models["root"] = lambda body: fence("finish()" if len(body["messages"]) > 2 else next(queue))

        def read(body):
            found = (replies.get(path, NOTHING) for path, text in texts.items() if text in prompt_of(body))
            return reply() if callable(reply := next(found, "OK.")) else reply

        server.models["reader"] = read
        own = [f"rooms.train={room.folder}", f"sampling={{per_room: {len(programs)}, concurrency: 1}}"]
        own += ["judge.kind=rules", "harness.sandbox=none", "subagent.retries=0", "harness.memo_chars=200000"]
        run_stages(config := load_config(config_file, [*own, *settings]), ["sample", "grade"])
        folder = RunFolder.open(config.run_dir)
        runs = [Candidate(folder, it, room, folder.grade(it.id)) for it in folder.rollouts()]
        if not paste:
            return runs
        with for_writing(config) as experiment:
            return run_async(run_pastes(experiment, experiment.base)) + runs

    return run


def causes(candidate):
    return misses_of(candidate.run, candidate.rollout, candidate.room, candidate.grade)


def expected(room, unread=(), silent=()):
    """Return each criterion's cause for a memo that says nothing."""

    def cause(sources):
        return "never_read" if sources & set(unread) else "not_reported" if sources & set(silent) else "lost_by_root"

    return {it.id: cause(set(it.sources or [it.check.document])) for it in room.task.criteria}


def without(replies, silent):
    return {path: reply for path, reply in replies.items() if path not in silent}


@pytest.mark.parametrize("seed", range(3))
def test_skipped_documents_silent_readers_and_an_idle_root_are_told_apart(episodes, tmp_path, seed):
    known = build(tmp_path / "deal", seed)
    paths = random.Random(seed).sample(list(known.room.store.documents), 100)
    unread, silent = paths[:20], paths[20:45]
    (run,) = episodes(known.room, without(perfect_replies(known), silent), REVIEW.format(paths[20:]) + IDLE)
    assert causes(run) == expected(known.room, unread, silent)
    assert len(set(causes(run).values())) == 3


def test_so_they_are_where_the_root_writes_the_prompts(episodes, known):
    paths = list(known.room.store.documents)
    unread = paths[::4]
    read = [path for path in paths if path not in unread]
    (run,) = episodes(known.room, {}, QUERY.format(read) + IDLE)
    assert causes(run) == expected(known.room, unread, silent=read)


def test_what_such_replies_report_has_reached_the_root(episodes, known):
    (run,) = episodes(known.room, perfect_replies(known), QUERY.format(ALL) + IDLE)
    assert causes(run) == expected(known.room)


def test_a_conclusion_drawn_from_a_group_of_documents_has_reached_the_root(episodes, known):
    total = next(it for it in known.room.task.criteria if it.type == "computed" and it.check.amounts)
    replies = dict.fromkeys(total.sources, f"{total.check.about[0]}: the gap is ${total.check.amounts[0]:,}.")
    (run,) = episodes(known.room, replies, REVIEW.format([list(total.sources)]) + IDLE)
    assert causes(run)[total.id] == "lost_by_root"


def test_a_document_that_the_root_printed_has_reached_it(episodes, known):
    shown = known.room.task.criteria[3].sources
    (run,) = episodes(known.room, {}, f"for path in {shown}: print(context[path])\n")
    assert causes(run) == expected(known.room, unread=set(known.room.store.documents) - set(shown))


def test_a_reader_that_leaves_out_the_figures_has_not_reported_them(episodes, known):
    vague = {path: "".join(c for c in reply if not c.isdigit()) for path, reply in perfect_replies(known).items()}
    (run,) = episodes(known.room, vague, REVIEW.format(ALL) + IDLE)
    assert {causes(run)[it.id] for it in known.room.task.criteria if it.type == "computed"} == {"not_reported"}


def test_what_a_bare_yes_reports_is_unknown(episodes, known):
    first = known.room.task.criteria[0]
    (run,) = episodes(known.room, {first.sources[0]: "Yes."}, REVIEW.format(ALL) + IDLE)
    assert causes(run)[first.id] == "unknown"


def test_a_call_that_the_server_failed_is_nobodys_fault(episodes, known):
    first = known.room.task.criteria[0]
    replies = {first.sources[0]: lambda: web.Response(status=400, text="No.")}
    (run,) = episodes(known.room, replies, REVIEW.format(ALL) + IDLE)
    assert causes(run)[first.id] == "unknown"


def test_rooms_with_a_check_for_each_document_are_split_too(episodes, tmp_path):
    write_rooms(tmp_path / "mini", [6], 0, "train", mini_room)
    (room,) = load_rooms(tmp_path / "mini")
    paths = list(room.store.documents)
    replies = {it.check.document: f"About ${it.check.amounts[0]:,}." for it in room.task.criteria}
    (run,) = episodes(room, without(replies, paths[2:4]), REVIEW.format(paths[2:]) + IDLE)
    assert causes(run) == expected(room, paths[:2], paths[2:4])


def test_so_are_rooms_whose_checks_are_kinds_of_clause(episodes, tmp_path):
    documents = {path: prose(path, 100) for path in ("old/a.txt", "b.txt", "c.txt", "d.txt")}
    checks = [{"document": path, "kind": "exclusivity"} for path in documents]
    criteria = [{"id": it["document"], "title": "T", "match_criteria": "M", "check": it} for it in checks]
    write_task(tmp_path / "clauses", documents, criteria=criteria, rootstill={"kinds": ["exclusivity"]})
    replies = {"b.txt": "There is no exclusivity clause.", "c.txt": "The distributor has exclusivity."}
    program = REVIEW.format(["b.txt", "c.txt"]) + "print(context['d.txt'])"
    (run,) = episodes(load_rooms(tmp_path / "clauses")[0], replies, program)
    assert list(causes(run).values()) == ["never_read", "not_reported", "lost_by_root", "lost_by_root"]


def test_the_causes_are_kept_until_the_rubrics_evidence_changes(episodes, known):
    (run,) = episodes(known.room, perfect_replies(known), REVIEW.format(ALL) + IDLE)
    before, first = causes(run), known.room.task.criteria[0]
    run.run.journal(run.rollout.id).unlink()
    assert causes(run) == before
    run.run.save_table()
    assert misses_of(RunFolder.open(run.run.path), run.rollout, None, run.grade) == before
    criteria = (first.model_copy(update={"sources": ()}), *known.room.task.criteria[1:])
    edited = type(known.room)(**vars(known.room) | {"task": known.room.task.model_copy(update={"criteria": criteria})})
    assert misses_of(run.run, run.rollout, edited, run.grade)[first.id] == "unknown"


@pytest.mark.parametrize("seed", range(3))
def test_the_gpu_configs_accept_a_concise_memo_and_prefer_it_to_a_paste(episodes, tmp_path, seed):
    known = build(tmp_path / "deal", seed, size=(50, 100, 200)[seed])
    right, read = deal_memos.right(known), REVIEW.format(ALL)
    prioritised = right.rpartition("\n\n")[0]
    programs = [read + f"write_memo({memo!r})\n" for memo in (prioritised, right)]
    runs = episodes(known.room, perfect_replies(known), *programs, paste=True)
    assert runs[0].score < runs[1].score < runs[2].score == 1
    for name in ("gpu-1", "gpu-8", "cluster"):
        reasons = Filter(load_config(name).filter).decide(runs)
        assert list(reasons.values()) == ["lost_findings", "accepted", "accepted"]


def judged(index, passed, lost, criteria=20):
    candidate = Candidate(None, rollout(index=index), None, grade(*[True] * passed, *[False] * (criteria - passed)))
    vars(candidate)["carried"] = passed / (passed + lost) if passed + lost else None
    return candidate


@pytest.mark.parametrize("seed", range(50))
def test_no_memo_is_rejected_while_a_worse_one_is_accepted(seed):
    rng = random.Random(seed)
    runs = [judged(index, passed := rng.randrange(21), rng.randint(0, 20 - passed)) for index in range(6)]
    reasons = Filter(FilterConfig(min_score=0, reject="lost_findings")).decide(runs)
    accepted = [it.score for it in runs if reasons[it.id] == "accepted"]
    assert max((it.score for it in runs if reasons[it.id] != "accepted"), default=0) <= min(accepted, default=1)


def test_a_memo_that_lost_much_stays_only_beside_a_worse_one():
    rules, lossy = Filter(FilterConfig(min_score=0, reject="lost_findings")), judged(0, 8, lost=12)
    assert rules.decide([lossy])[lossy.id] == "lost_findings"
    assert rules.decide([lossy, judged(1, 6, lost=0)])[lossy.id] == "accepted"


@pytest.mark.parametrize(("reject", "is_stale"), [("all", True), ("copied_room", False)])
def test_a_dataset_of_the_earlier_rule_is_stale_only_if_it_used_the_rule(reject, is_stale):
    now = FilterConfig(reject=reject)
    made = Filter(now).inputs | settings_of(now.changed(collapse={"lost_findings": 0.05}), "filter", exclude={"merge"})
    assert bool(why_stale(made, Filter(now).inputs)) == is_stale


@pytest.mark.parametrize(("reject", "is_stale"), [("lost_findings", True), ("copied_room", False)])
def test_edited_evidence_makes_a_dataset_stale_only_if_its_filter_used_it(config_file, tmp_path, reject, is_stale):
    folder = build(tmp_path / "deal", 0, size=50).room.folder
    config = load_config(config_file, [f"rooms.train={folder}", "judge.kind=rules", f"filter.reject={reject}"])

    def inputs():
        with for_writing(config) as experiment:
            return Round(experiment).dataset_inputs("root")

    made, task = inputs(), json.loads((folder / "task.json").read_text())
    task["criteria"][0]["evidence"] = ["Another passage."]
    (folder / "task.json").write_text(json.dumps(task))
    assert bool(why_stale(made, inputs())) == is_stale


@pytest.fixture
def reported(config_file, server, known, tmp_path, capsys):
    """Evaluate an idle root on a room, with readers that say nothing."""
    server.models.update(root=turns(fence(REVIEW.format(ALL) + IDLE)), reader=lambda body: NOTHING)
    settings = [f"rooms.eval={known.room.folder}", "eval.per_room=1", "judge.kind=rules", "harness.sandbox=none"]
    run_stages(load_config(config_file, settings), ["eval"])
    report, page = ((tmp_path / "run" / f"report.{ending}").read_text() for ending in ("json", "html"))
    return SimpleNamespace(json=json.loads(report), page=page, printed="".join(capsys.readouterr()))


def test_the_report_gives_the_split_and_what_to_train(reported):
    shares = Counter({name: it["value"] for name, it in reported.json["arms"]["base"].items() if "missed:" in name})
    assert +shares == {"missed:not_reported": 1}
    assert "subagent" in (line := reported.json["what_to_train"])
    for text in (reported.page, reported.printed):
        assert line in text
        assert "read, not reported" in text
