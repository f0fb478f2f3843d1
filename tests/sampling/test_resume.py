"""After any stop, the same command goes on, and pays for nothing twice but what was in flight."""

import asyncio
import errno
import os
import resource
import signal
import subprocess
import threading
from collections import Counter

import pytest
from aiohttp import web
from making import prose, write_task
from processes import ROOTSTILL, children_of, eventually, is_running
from scripted import CLOSING, fence, prompt_of, turns

from rootstill.core import RootstillError, files


def events(played, kind):
    lines = files.read_lines(played.run.rollout_dir(played.rollout.id) / "journal.jsonl")
    return [line for line in lines if line["event"] == kind]


@pytest.fixture
def broken_off(play, server):
    """Play some cells until the root's server goes down, and then again with it back."""

    def run(*cells, between=lambda: None, settings=()):
        script = turns(*map(fence, cells))
        server.models["root"] = lambda body: web.Response(status=503) if script(body) == CLOSING else script(body)
        with pytest.raises(RootstillError, match="503"):
            play(settings=["root.retries=0", *settings])
        between()
        server.requests.clear()
        server.models["root"] = script
        return play(settings=settings)

    return run


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stop_in_mid_wave_costs_only_the_calls_in_flight_and_leaves_nothing(
    play, server, config_file, tmp_path, stop
):
    write_task(tmp_path / "many", {f"{n:03}.txt": prose(n, 20) for n in range(60)})
    settings = [f"rooms.train={tmp_path / 'many'}", "sampling.per_room=3", "subagent.concurrency=8"]
    full, stopped = threading.Event(), threading.Event()

    async def reader(body):
        if len(server.asked("reader")) > 100 and not stopped.is_set():
            if len(server.asked("reader")) == 108:
                full.set()
            await asyncio.sleep(60)
        return "Noted."

    server.models.update(reader=reader, root=turns(fence("review('Q').wait()")))
    (temporary := tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen([ROOTSTILL, "sample", config_file, *settings], env=environment) as stage:
        assert full.wait(60)
        workers = children_of(stage.pid)
        stage.send_signal(stop)
    stopped.set()
    assert workers and eventually(lambda: not any(map(is_running, workers)) and not list(temporary.iterdir()))
    assert [each.coverage for each in play(settings=settings).run.rollouts()] == [1, 1, 1]
    times = Counter(Counter(body["seed"] for body in server.asked("reader")).values())
    assert times == {1: 172, 2: 8} and len(server.asked("root")) == 6


def test_a_full_disk_stops_with_advice_and_loses_nothing(play, server, config_file, cli, monkeypatch):
    server.models["root"] = turns(fence("for n in range(9): llm_query(str(n))"))

    def append_until_full(path, value):
        if len(server.asked("reader")) > 5:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        files.append_line(path, value)

    with monkeypatch.context() as patch:
        patch.setattr("rootstill.harness.journal.append_line", append_until_full)
        result = cli("sample", config_file)
    assert result.code == 1 and "free some space" in result.err and result.err.count("\n") == 1
    assert play().rollout.subagent_calls == 9 and len(server.asked("reader")) == 10


def test_a_line_that_does_not_fit_is_taken_back(tmp_path):
    files.append_line(path := tmp_path / "log", {"n": 1})
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, before[1]))
    try:
        with pytest.raises(OSError, match="No space"):
            files.append_line(path, {"text": "x" * 99})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    files.append_line(path, {"n": 2})
    assert files.read_lines(path) == [{"n": 1}, {"n": 2}]


def test_a_replay_gets_the_same_answers_from_ready(broken_off, server):
    async def reader(body):
        await asyncio.sleep(0.5)
        return "Noted."

    server.models["reader"] = reader
    poll = "import time\njob, n = review('Q'), 0\nwhile not job.ready(): n += 1; time.sleep(0.05)\nwrite_memo(str(n))"
    played = broken_off(poll, "print(n)")
    assert int(played.memo) == int(played.told[1]) > 0
    assert len(server.requests) == 1 and not events(played, "diverged")


def test_a_printed_time_or_address_does_not_lose_the_later_turns(broken_off, server):
    played = broken_off("import time; print(time.time(), object())", "print(llm_query('x'))")
    assert len(server.requests) == 1 and played.told[0] == events(played, "cell")[0]["output"].strip()


def test_an_empty_reply_and_a_time_out_are_replayed(broken_off, server):
    server.models["reader"] = lambda body: {"content": "", "reasoning_content": "Nothing to say."}
    cells = ("print(llm_query('x'))", "import time; time.sleep(9)", "print(1)")
    played = broken_off(*cells, settings=["harness.cell_timeout_s=0.3"])
    assert len(server.requests) == 1 and "was empty" in played.told[0] and "time limit" in played.told[1]


def test_a_replay_that_writes_another_memo_is_noticed_and_the_root_sees_the_truth(broken_off):
    played = broken_off("import time; now = str(time.time()); write_memo(now); print(now)")
    assert events(played, "diverged") and played.told[0] == played.memo.strip()


def test_a_resume_gives_no_fresh_time(broken_off):
    played = broken_off("import time; time.sleep(1)")
    assert events(played, "end")[-1]["used_s"] >= 1 and played.rollout.seconds >= 1


def test_what_a_budget_buys_does_not_depend_on_other_rollouts(play, server, tmp_path):
    write_task(tmp_path / "many", {f"{n:03}.txt": prose(n, 20) for n in range(40)})
    code = "import random\npaths = random.sample(list(context), 40)\nreplies = review('Q', paths).wait()\n"
    code += "write_memo(str([replies[path] == 'Noted.' for path in paths] == [True] * 9 + [False] * 31))"
    settings = [f"rooms.train={tmp_path / 'many'}", "sampling.per_room=4", "subagent.concurrency=1"]
    server.models["reader"] = lambda body: asyncio.sleep(0.02, "Noted.")
    run = play(fence(code), settings=[*settings, "harness.max_subagent_calls=9"]).run
    assert [run.memo(each.id) for each in run.rollouts()] == ["True\n"] * 4


def test_a_replay_whose_threads_finish_in_another_order_shows_the_root_the_new_one(broken_off, server):
    server.models["reader"] = lambda body: asyncio.sleep(1 if "a" in prompt_of(body) else 0, prompt_of(body))
    race = """
import concurrent.futures as futures
with futures.ThreadPoolExecutor(2) as pool:
    first = pool.submit(llm_query, 'a')
    futures.wait([first], 0.3)
    replies = [each.result() for each in futures.as_completed([first, pool.submit(llm_query, 'b')])]
print(replies)
"""
    played = broken_off(race)
    assert events(played, "diverged") and played.told[0] == "['a', 'b']"
