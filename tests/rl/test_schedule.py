"""The schedule on made-up groups, which take turns of the event loop and no time."""

import asyncio
import itertools
import random

import pytest

from rootstill.core import RootstillError
from rootstill.core.config import RlConfig
from rootstill.rl.schedule import Group, Schedule


async def turns(count):
    for _ in range(count):
        await asyncio.sleep(0)


class Made:
    def __init__(self, length, rewards=lambda number: (0, 1)):
        self.length, self.rewards = length, rewards
        self.begun, self.batches, self.left_out, self.running, self.overlapped = {}, [], [], 0, False

    def version_of(self, number, now):
        return self.begun.setdefault(number, now)

    async def begin(self, number):
        return asyncio.ensure_future(self.play(number))

    async def play(self, number):
        self.running += 1
        await turns(self.length(number))
        self.running -= 1
        return Group(number, [(None, reward) for reward in self.rewards(number)], ["HTTP 503"])

    async def learn(self, batch, left_out, waited_s):
        await turns(10)
        self.overlapped |= self.running > 0
        self.batches.append([group.number for group in batch])
        self.left_out += [group.number for group in left_out]

    def run(self, **settings):
        config = RlConfig(**{"group_size": 2, "batch_size": 6, "steps": 12} | settings)
        return asyncio.run(asyncio.wait_for(Schedule(config, self, 0, itertools.count()).run(), 60))


@pytest.mark.parametrize("seed", range(30))
def test_no_group_is_dropped_for_being_slow_or_trained_past_the_cap_or_with_equal_rewards(seed):
    rng, mode, cap = random.Random(seed), ("async", "sync")[seed % 3 == 0], 1 + seed % 4
    made = Made(lambda _: round(20 * rng.lognormvariate(0, 1)), lambda number: (1, 1) if number % 5 == 0 else (0, 1))
    assert made.run(mode=mode, max_staleness=cap) and len(made.batches) == 12
    cap *= mode == "async"
    assert all(
        len(batch) >= 3 and step - made.begun[n] <= cap for step, batch in enumerate(made.batches) for n in batch
    )
    trained = [number for batch in made.batches for number in batch]
    assert len(trained) == len(set(trained)) and all(number % 5 for number in trained)
    assert {number for number, begun in made.begun.items() if begun < 12 - cap} <= {*trained, *made.left_out}
    assert made.overlapped == (mode == "async")


def test_with_masking_the_trainer_goes_on_and_a_slow_group_still_gets_its_step():
    made = Made(lambda number: 80 if number == 0 else 1)
    made.run(too_stale="mask", max_staleness=1)
    assert next(step for step, batch in enumerate(made.batches) if 0 in batch) > 1


@pytest.mark.parametrize("mode", ["async", "sync"])
def test_when_rewards_stay_equal_it_trains_on_what_is_left_and_stops(mode):
    made = Made(lambda _: 1, lambda number: (0, 1) if number < 4 else (1, 1))
    assert not made.run(mode=mode, patience=5) and made.batches == [[0, 1, 2], [3]]


def test_groups_that_end_in_error_stop_it_with_their_cause():
    with pytest.raises(RootstillError, match="HTTP 503"):
        Made(lambda _: 1, lambda number: ()).run()
