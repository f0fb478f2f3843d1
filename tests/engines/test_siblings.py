import asyncio

from rootstill.engines import siblings
from rootstill.engines.read_queue import ReadQueue

LONG = 10**9


def reads(*episodes):
    """Run episodes, each a room and its steps: a number of turns to think for, or the parts of a review."""
    log = []

    async def episode(queue, name, room, *steps):
        def start(part):
            log.append(f"{part}{name}")
            return asyncio.ensure_future(asyncio.sleep(0))

        with queue.siblings.running(name, room):
            for step in (1, *steps):
                if isinstance(step, str):
                    await queue.scan(step, start, queue.siblings.gather(name, step, LONG))
                else:
                    for _ in range(step):
                        await asyncio.sleep(0)
            log.append(f"end{name}")

    async def run():
        queue = ReadQueue(8)
        await asyncio.wait_for(asyncio.gather(*(episode(queue, name, *it) for name, it in enumerate(episodes))), 30)

    asyncio.run(run())
    return log


def test_a_review_waits_for_a_slower_sibling_and_they_read_each_part_together():
    assert reads(("room", "abc"), ("room", 50, "cba"))[:6] == ["c0", "c1", "b0", "b1", "a0", "a1"]


def test_a_second_review_waits_too():
    assert reads(("room", "ab", "ab"), ("room", "ab", 50, "ab"))[4:8] == ["a0", "a1", "b0", "b1"]


def test_a_review_goes_on_when_its_sibling_ends_without_one():
    assert reads(("room", "a"), ("room", 50)) == ["end1", "a0", "end0"]


def test_a_review_does_not_wait_for_another_room():
    assert reads(("room", "a"), ("other", 50, "a"))[:2] == ["a0", "end0"]


def test_siblings_that_read_different_text_do_not_wait_for_each_other():
    assert {"a0", "b1"} <= set(reads(("room", "a"), ("room", "b")))


def test_a_review_waits_only_for_a_while(monkeypatch):
    monkeypatch.setattr(siblings, "LONGEST_WAIT_S", 0)
    assert reads(("room", "a"), ("room", 50)) == ["a0", "end0", "end1"]
