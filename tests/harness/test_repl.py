import asyncio
import json
import re

import pytest
from aiohttp import web
from making import prose
from scripted import CLOSING, fence, prompt_of, tool_call

from rootstill.core import RootstillError, RunFolder
from rootstill.harness import repl


def slow(seconds, reply="Noted."):
    async def reader(body):
        await asyncio.sleep(seconds)
        return reply

    return reader


def test_eight_episodes_at_once_each_see_only_their_own_output(play, server):
    def root(body):
        code = f"print('before {body['seed']}'); llm_query('x'); print('after {body['seed']}')"
        return fence(code) if len(body["messages"]) == 2 else CLOSING

    server.models.update(root=root, reader=slow(0.3))
    run = play(settings=["sampling.per_room=8", "sampling.concurrency=8"]).run
    outputs = set()
    for rollout in run.rollouts():
        _, _, code, output, _ = (message["content"] for message in run.trajectory(rollout.id).messages)
        seed = output.split()[1]
        assert seed in code and output == f"before {seed}\nafter {seed}"
        outputs.add(output)
    assert len(outputs) == 8


@pytest.mark.parametrize(
    "code", ["while True: pass", "import time; time.sleep(99)", "import re; re.match('(a+)+$', 'a' * 99 + 'b')"]
)
def test_an_endless_cell_times_out_and_its_variables_survive(play, code):
    played = play(fence(f"n = 7\n{code}"), fence("print(n)"), settings=["harness.cell_timeout_s=0.3"])
    assert "time limit" in played.told[0]
    assert played.told[1] == "7"


def test_a_cell_that_swallows_the_interrupt_loses_its_process_but_not_the_memo(play, monkeypatch):
    monkeypatch.setattr(repl, "GRACE_S", 0.2)
    stubborn = "write_memo('kept')\nimport time\nwhile True:\n    try: time.sleep(9)\n    except BaseException: pass"
    played = play(fence(stubborn), fence("print(len(context))"), settings=["harness.cell_timeout_s=0.3"])
    assert "time limit" in played.told[0] and "variables are lost" in played.told[0]
    assert (played.told[1], played.memo) == ("3", "kept\n")


@pytest.mark.parametrize(
    "code",
    [
        "print(llm_query('x'))",
        "print(review('x').wait()['a.txt'])",
        "import time\njob = review('x')\nwhile not job.ready(): time.sleep(0.05)\nprint(job.wait()['a.txt'])",
    ],
)
def test_waiting_for_sub_agents_is_not_the_cells_time(play, server, monkeypatch, code):
    monkeypatch.setattr(repl, "GRACE_S", 0.1)
    server.models["reader"] = slow(1.2)
    assert play(fence(code), settings=["harness.cell_timeout_s=0.6"]).told == ["Noted."]


def test_variables_survive_an_error_later_in_their_cell(play):
    played = play(fence("r = llm_query_batched(['a']); 1/0"), fence("print(r)"))
    assert "ZeroDivisionError" in played.told[0] and "worker" not in played.told[0]
    assert played.told[1] == "['Noted.']"
    assert [turn.code_failed for turn in played.trajectory.turns] == [True, False, False]


def test_functions_see_later_globals(play):
    assert play(fence("n = 1\ndef f(): return n"), fence("n = 2; print(f())")).told[1] == "2"


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("import sys; sys.exit()", "SystemExit"),
        ("import os; os._exit(0)", "process ended"),
        ("x = bytearray(10**11)", "MemoryError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("input()", "EOFError"),
        ("import os, time\nos.write(4, b'\\xff' * 99); time.sleep(9)", "process ended"),
    ],
)
def test_the_root_is_told_of_a_crash_and_goes_on(play, code, told):
    played = play(fence(code), fence("print(len(context))"))
    assert told in played.told[0]
    assert (played.told[1], played.rollout.status) == ("3", "finished")


def test_a_memo_string_with_a_fenced_table_runs_whole(play):
    table = "Fees:\n```\n| a | b |\n```\n```python\nx\n```\nEnd."
    assert play(fence(f'write_memo("""{table}""")\nfinish()')).memo == table + "\n"


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>{fence('print(1)')}</think>{fence('print(2)')}",
        f"{fence('print(1)')}\n</think>\n{fence('print(2)')}",
        {"content": fence("print(2)"), "reasoning": fence("print(1)")},
        fence("print(2)  # </think>"),
    ],
)
def test_code_in_reasoning_does_not_run(play, reply):
    assert play(reply).told == ["2"]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ({"content": ""}, "empty"),
        ({"content": None, "reasoning": "Hmm", "finish_reason": "length"}, "cut off"),
        ({"content": fence("write_memo('x')"), "finish_reason": "length"}, "cut off"),
        ("<think>Never closed", "empty"),
    ],
)
def test_an_empty_or_cut_off_turn_is_reported_and_never_trained(play, reply, told):
    played = play(reply, fence("finish()"))
    assert told in played.told[0] and played.memo == ""
    assert [turn.trained for turn in played.trajectory.turns] == [False, True]


def test_one_oversized_prompt_fails_visibly_and_the_others_succeed(play):
    played = play(fence("print(*llm_query_batched(['a', 'word ' * 50_000, 'x' * 10**8, 'b']), sep='|')"))
    first, long, huge, last = played.told[0].split("|")
    assert first == last == "Noted." and "too long" in long and "too long" in huge
    assert (played.rollout.subagent_calls, played.rollout.subagent_failures) == (4, 2)


def test_a_cut_off_sub_agent_reply_says_so(play, server):
    server.models["reader"] = lambda body: {"content": "The fee is", "finish_reason": "length"}
    played = play(fence("print(llm_query('x'))"))
    assert played.told[0].startswith("The fee is") and "cut off" in played.told[0]
    assert played.rollout.subagent_failures == played.rollout.subagent_cut_off == 1


def test_no_reply_is_lost_in_many_batches_or_from_64_threads(play, server):
    server.models["reader"] = lambda body: prompt_of(body).upper()
    code = """
from concurrent.futures import ThreadPoolExecutor
def batch(n, size):
    prompts = [f"p{n}-{i}" for i in range(size)]
    return llm_query_batched(prompts) == [p.upper() for p in prompts]
print(all(batch(n, 5) for n in range(50)), batch(0, 500), all(ThreadPoolExecutor(64).map(batch, range(128), [3] * 128)))
"""
    played = play(fence(code))
    assert (played.told, played.rollout.subagent_calls) == (["True True True"], 250 + 500 + 384)


def test_a_batch_may_take_over_300_seconds(play, server, monkeypatch):
    real, skipped = asyncio.BaseEventLoop.time, [0]
    monkeypatch.setattr(asyncio.BaseEventLoop, "time", lambda loop: real(loop) + skipped[0])

    async def reader(body):
        skipped[0] += 400
        await asyncio.sleep(0.3)
        return "Late."

    server.models["reader"] = reader
    assert play(fence("print(llm_query_batched(['a']))")).told == ["['Late.']"]
    assert len(server.asked("reader")) == 1


def test_the_token_budget_stops_inside_a_batch(play, server):
    code = "replies = llm_query_batched([f'{i} ' + 'word' * 1000 for i in range(200)]); write_memo(replies[-1])"
    played = play(fence(code), settings=["harness.max_subagent_tokens=5000", "subagent.max_tokens=50"])
    usage = played.rollout.subagent_usage
    assert 3000 < usage.prompt_tokens + usage.reply_tokens <= 5000
    assert played.rollout.subagent_calls == len(server.asked("reader")) == 4
    assert played.rollout.status == "out_of_budget" and "budget" in played.memo


def test_review_returns_at_once_so_the_root_can_write_meanwhile(play, server):
    server.models["reader"] = slow(1)
    played = play(
        fence("job = review('x'); write_memo('early'); print(job.ready())"),
        fence("print(len(job.wait()), job.ready())"),
    )
    assert (played.told, played.memo, played.rollout.coverage) == (["False", "3 True"], "early\n", 1)


def test_review_splits_long_documents_and_puts_the_text_first(play, server):
    def reader(body):
        too_long = len(prompt_of(body)) > 500
        return web.json_response({"error": "maximum context length"}, status=400) if too_long else prompt_of(body)

    server.models["reader"] = reader
    played = play(
        fence("write_memo(review('Find fees.', 'a.txt').wait()['a.txt'])"), settings=["harness.review_chars=900"]
    )
    parts = re.sub(r"Document: a.txt \(one part of it\)|\(That was part .*", "", played.memo).split("Find fees.")
    assert " ".join(parts).split() == prose("a", 300).split()
    assert played.rollout.coverage == pytest.approx(1 / 3, abs=0.01) and played.rollout.subagent_failures == 0


def test_the_memo_has_sections_and_a_limit(play):
    code = "write_memo('a', 'Tax'); write_memo('b'); write_memo('c', section='Tax'); write_memo('x' * 100)"
    played = play(fence(code), settings=["harness.memo_chars=100"])
    assert played.memo == "b\n\n## Tax\n\na\nc\n" and "nothing was written" in played.told[0]


def test_only_text_that_a_model_received_is_covered(play):
    touched = play(fence("text = context['a.txt']; print(context['b.txt'])"), settings=["harness.output_chars=1000"])
    assert touched.rollout.coverage == pytest.approx(1000 / len(prose("b", 300)) / 3, abs=0.03)
    assert touched.rollout.doc_coverage == pytest.approx(1 / 3)


def test_output_that_the_root_never_sees_covers_nothing(play):
    assert play(fence("print(context['a.txt']); finish()")).rollout.coverage == 0


def test_a_prompt_that_the_server_refuses_fails_alone_and_covers_nothing(play, server):
    server.models["reader"] = lambda body: web.Response(status=500) if "bad" in prompt_of(body) else "Noted."
    played = play(fence("print(llm_query_batched(['bad' + context['a.txt'], context['b.txt']]))"))
    assert "failed" in played.told[0] and "Noted." in played.told[0]
    assert (played.rollout.subagent_failures, played.rollout.doc_coverage) == (1, 1 / 3)


def test_a_server_that_stays_down_is_our_error_and_not_the_roots(play, server, tmp_path):
    server.models["reader"] = lambda body: web.Response(status=503)
    with pytest.raises(RootstillError, match=r"1 of 1 train rollouts are not done.*503"):
        play(fence("review('x').wait()"))
    assert [rollout.status for rollout in RunFolder.open(tmp_path / "run").rollouts()] == ["error"]
    server.models["reader"] = lambda body: "Noted."
    assert play().rollout.status == "finished"
    assert len(server.asked("root")) == 2  # The first turn came from the journal.


def test_tool_calls_are_answered_by_tool_messages(play, server):
    played = play(tool_call("6 * 7"), tool_call("x", name="bash"), fence("print(1)"), settings=["harness.action=auto"])
    assert played.trajectory.messages[3] == {"role": "tool", "tool_call_id": "c1", "content": "42"}
    assert [turn.action for turn in played.trajectory.turns] == ["code", "malformed", "code", "reply"]
    assert server.asked("root")[0]["tools"][0]["function"]["name"] == "python"


@pytest.mark.parametrize(
    ("setting", "status"), [("harness.max_turns=2", "out_of_turns"), ("root.context_tokens=1500", "out_of_context")]
)
def test_limits_have_their_own_status(play, setting, status):
    assert play(*[fence("print('word ' * 500)")] * 5, settings=[setting]).rollout.status == status


def test_the_journal_refers_to_room_text_and_does_not_copy_it(play):
    played = play(fence("review('x').wait(); llm_query(context['a.txt'])"))
    text = (played.run.rollout_dir(played.rollout.id) / "journal.jsonl").read_text()
    calls = [event for event in map(json.loads, text.splitlines()) if event["event"] == "call"]
    assert ["span" in call for call in calls] == [True, True, True, False]
    assert prose("a", 300).split()[-9] not in text


def test_the_rubric_reaches_no_root_or_sub_agent(play, server):
    play(fence("review('x').wait(); print(globals(), vars(context))"))
    assert "secret fee" not in json.dumps(server.requests)


def test_overload_is_never_passed_to_the_root_as_a_failed_call(play, server):
    server.models["reader"] = lambda body: web.Response(status=429) if len(prompt_of(body)) > 99 else "OK."
    with pytest.raises(RootstillError, match="429"):
        play(fence("review('x').wait()"))


def test_a_reply_cut_off_before_its_answer_covers_nothing(play, server):
    server.models["reader"] = lambda body: {"content": None, "reasoning": "Hmm", "finish_reason": "length"}
    played = play(fence("print(review('x').wait())"))
    assert "cut off" in played.told[0] and (played.rollout.subagent_failures, played.rollout.coverage) == (3, 0)
