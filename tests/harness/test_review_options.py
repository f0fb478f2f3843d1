import asyncio
import json
import random
import re

import pytest
from aiohttp import web
from making import prose
from scripted import fence, prompt_of

from rootstill.core import RootstillError, RunFolder
from rootstill.core.config import HarnessConfig
from rootstill.core.hashing import digest_bytes
from rootstill.harness import prompts
from rootstill.harness.events import CallEvent, of_kind, read_events
from rootstill.harness.known_replies import KnownReplies, forget_replies
from rootstill.harness.prompts import teaches_review
from rootstill.harness.review import review_prompt
from rootstill.harness.subagents import Readers
from rootstill.rooms.store import Store
from rootstill.sampling import sampler

OFF = "harness.review=false"


def documents_in(body):
    return re.findall(r"(?m)^Document: (\S+)", prompt_of(body))


def test_a_group_is_read_in_one_call_and_covered(play, server):
    server.models["reader"] = lambda body: json.dumps(documents_in(body))
    played = play(fence("print(review('Q', [['b.txt', 'a.txt'], 'a.txt'], schema=list[str]).wait())"))
    assert played.told[0] == str({("b.txt", "a.txt"): ["b.txt", "a.txt"], "a.txt": ["a.txt"]})
    assert played.rollout.doc_coverage == pytest.approx(2 / 3)


def test_a_group_with_no_answer_covers_nothing(play, server):
    assert play(fence("review('Q', [('a.txt', 'b.txt')], schema=int).wait()")).rollout.coverage == 0


def test_parts_are_numbered_in_order(play, server):
    server.models["reader"] = lambda body: json.dumps(re.findall(r"part \d+ of \d+", prompt_of(body)))
    played = play(fence("review('Q', 'a.txt', schema=list[str]).wait()"), settings=["harness.review_chars=900"])
    count = len(server.asked("reader"))
    assert count > 2
    assert played.told[0] == str({"a.txt": [f"part {number + 1} of {count}" for number in range(count)]})


@pytest.fixture
def long_and_short(config_file, tmp_path):
    (first,) = tmp_path.rglob("b.txt")
    first.write_text(prose("b", 20))


def test_a_short_document_goes_with_every_part_of_a_long_one(long_and_short, play, server):
    play(fence("review('Q', [('a.txt', 'b.txt')]).wait()"), settings=["harness.review_chars=900"])
    assert len(server.asked("reader")) > 2
    assert {tuple(documents_in(body)) for body in server.asked("reader")} == {("a.txt", "b.txt")}


@pytest.mark.parametrize("seed", range(3))
def test_a_group_is_read_whole_however_it_must_be_cut(long_and_short, play, server, seed):
    rng, read = random.Random(seed), []
    longest = rng.randrange(450, 1500)

    def reader(body):
        if len(prompt_of(body)) > longest:
            return web.json_response({"error": "maximum context length"}, status=400)
        read.extend(prompt_of(body).split())
        return "Noted."

    server.models["reader"] = reader
    settings = [f"harness.review_chars={rng.randrange(500, 6000)}"]
    rollout = play(fence("review('Q', [list(context)]).wait()"), settings=settings).rollout
    assert (rollout.coverage, rollout.subagent_failures) == (1, 0)
    assert {*prose("a", 300).split(), *prose("b", 20).split()} <= set(read)


def test_a_longer_reply_leaves_room_for_less_text(play, server):
    code = "print([len(review('Q', 'a.txt', max_tokens=limit).parts()['a.txt']) for limit in (None, 600)])"
    settings = ["subagent.context_tokens=1200", "subagent.max_tokens=10"]
    assert play(fence(code), settings=settings).told[0] == "[1, 2]"


def test_a_known_reply_is_found_again_by_its_form_and_forgotten_by_its_prompt(tmp_path):
    prompt = digest_bytes(b"x")

    def answers(text):
        async def ask():
            return {"reply": next(said), "tokens": [1, 1]}

        known, said = KnownReplies(tmp_path / "reader"), iter(text)
        return [asyncio.run(known.answer(prompt, form, ask))["reply"] for form in ("", "1" * 24, "2" * 24)]

    assert answers("abc") == answers("def") == list("abc")
    forget_replies(tmp_path, {prompt})
    assert answers("ghi") == list("ghi")


@pytest.mark.parametrize("prompt", ["default", "qa"])
def test_without_review_nothing_offers_it(play, server, prompt):
    cells = ["help()", "import llm_tools", "await llm_query('x')"]
    played = play(*map(fence, cells), settings=[OFF, f"harness.prompt={prompt}"])
    assert "llm_query_batched" in played.told[0]
    assert not re.search(r"review[(`]|and review|job", str(played.trajectory.messages))


def test_without_review_neither_root_nor_child_can_call_it(play, server):
    server.models["reader"] = lambda body: fence("finish('review' in globals())")
    played = play(fence("print(rlm_query('Go.'))"), fence("review('Q')"), settings=[OFF, "harness.depth=2"])
    assert played.told[0] == "False"
    assert "NameError" in played.told[1]
    assert "review" not in str(server.asked("reader")[0]["messages"])


def test_a_prompt_that_uses_review_is_refused_before_sampling(play, server):
    with pytest.raises(RootstillError, match=r"mini.*harness\.review=false"):
        play(settings=[OFF, "harness.prompt=mini"])
    assert not server.requests


@pytest.mark.parametrize(
    ("text", "teaches"),
    [
        ("Call `review`.", True),
        ("{% if documents %}x = review('Q'){% endif %}", True),
        ("{% if harness.review %}x = review('Q'){% endif %}", False),
        ("You review(s) rooms. A preview(1) is short.", False),
    ],
)
def test_only_a_prompt_that_names_the_function_teaches_it(text, teaches):
    assert teaches_review([("user", text)]) == teaches


def test_a_run_that_keeps_a_prompt_with_review_is_told_to_begin_anew(tmp_path):
    with (run := RunFolder(tmp_path / "run")).amending() as manifest:
        manifest.prompts["default"] = [("user", "Call `review`.")]
    with pytest.raises(RootstillError, match="run_dir"):
        prompts.prompt_of(run, HarnessConfig(review=False))


def test_a_call_stored_for_training_gives_back_the_prompt_that_was_sent(play, server, monkeypatch):
    monkeypatch.setattr(sampler, "Readers", lambda model, queue, *_, **__: Readers(model, queue, for_training=True))
    server.models["reader"] = lambda body: "7"
    code = "review('Q', ['a.txt', ('b.txt', 'a.txt')], schema=int).wait(); llm_query('x', schema=int)"
    played = play(fence(code), settings=["harness.review_chars=900"])
    store = Store(played.run.store / played.rollout.store)
    rebuilt = [
        review_prompt(store, call.asked["paths"][0], *call.span[1:], call.asked["instruction"])
        if call.span
        else call.asked["text"]
        for call in of_kind(read_events(played.run.journal(played.rollout.id)), CallEvent)
    ]
    assert sorted(rebuilt) == sorted(map(prompt_of, server.asked("reader")))


def test_a_reader_that_writes_white_space_under_the_schema_is_asked_without_it(play, server):
    runaway = {"content": "[" + "\t" * 200, "finish_reason": "length"}
    server.models["reader"] = lambda body: runaway if "response_format" in body else "[7]"
    assert play(fence("print(review('Q', 'a.txt', schema=list[int]).wait())")).told[0] == "{'a.txt': [7]}"
