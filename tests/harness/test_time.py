import asyncio

from aiohttp import web
from scripted import fence


def slow(seconds):
    async def reader(body):
        await asyncio.sleep(seconds)
        return "Noted."

    return reader


def test_an_episode_stops_at_its_time_budget_inside_a_cell(play, server):
    server.models["reader"] = slow(0.2)
    rollout = play(fence("for n in range(500): llm_query(str(n))"), settings=["harness.max_seconds=1"]).rollout
    assert rollout.status == "timed_out" and rollout.subagent_calls <= 5


def test_a_cells_own_time_counts(play):
    played = play(*[fence("import time; time.sleep(0.6)")] * 5, settings=["harness.max_seconds=1"])
    assert played.rollout.status == "timed_out" and played.rollout.turns <= 2


def test_time_in_our_queues_and_on_a_servers_faults_is_not_charged(play, server):
    def reader(body):
        first = len(server.asked("reader")) == 1
        return web.Response(status=429, headers={"Retry-After": "1.6"}) if first else slow(0.05)(body)

    server.models["reader"] = reader
    code = "llm_query('a'); jobs = [review(str(n)) for n in range(10)]; [job.wait() for job in jobs]; llm_query('b')"
    rollout = play(fence(code), settings=["harness.max_seconds=1.4", "subagent.concurrency=1"]).rollout
    assert (rollout.status, rollout.subagent_calls) == ("finished", 32)
    assert rollout.seconds > 3
