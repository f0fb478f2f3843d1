"""When groups start, and which of them each step trains on.

A group is kept or left out whole, and never for being slow. Synchronous training is the case of no staleness.
"""

import asyncio
import random
import time
from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from rootstill.core.concurrency import task_group
from rootstill.core.config import RlConfig
from rootstill.core.errors import EngineError
from rootstill.core.records import Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.rooms.room import Room
from rootstill.sampling.jobs import Arm, Job
from rootstill.sampling.room_work import RoomProgress
from rootstill.sampling.runner import Runner

MAX_FAILED_GROUPS = 3


@dataclass(frozen=True)
class Group:
    """The finished rollouts of one GRPO group: attempts at the same room."""

    number: int
    scored: Sequence[tuple[Rollout, float]]
    """Each rollout with its reward. Those that ended in `error` or have no score are left out."""
    problems: Sequence[str] = ()

    @property
    def has_reward_variance(self) -> bool:
        return len({reward for _, reward in self.scored}) > 1


class Work(Protocol):
    """What a `Schedule` drives: the sampling of groups, and the optimiser steps."""

    def version_of(self, number: int, now: int) -> int:
        """Return the version at which the group began: `now`, unless an earlier command began it."""

    async def begin(self, number: int) -> Awaitable[Group]:
        """Start a group, and return once its episodes are running."""

    async def learn(self, batch: Sequence[Group], left_out: Sequence[Group], waited_s: float) -> None:
        """Take a step, and give the new weights to the episodes."""


async def begin_group(runner: Runner, run: RunFolder, jobs: Sequence[Job], number: int) -> Awaitable[Group]:
    """Start a group's rollouts, and return once they run. Await the result for their rewards."""

    async def outcome(pending: Awaitable[RoomProgress]) -> Group:
        progress = await pending
        errors = progress.errors
        if not progress.done:
            cause = next(iter(errors.values()), "see `rootstill show`")
            raise EngineError(f"rollouts keep ending in error ({cause}); fix that, and run `rl` again")
        stored = ((run.rollout(job.id), run.grade(job.id)) for job in jobs if job.id not in errors)
        scored = [(rollout, grade.score) for rollout, grade in stored if rollout and grade and grade.score is not None]
        return Group(number, scored, list(errors.values()))

    return outcome(await runner.begin_graded(jobs))


def group_jobs(rooms: Sequence[Room], arm: Arm, size: int, seed: int, number: int) -> list[Job]:
    """List the jobs of group `number`. Each pass over the rooms has its own order."""
    epoch, position = divmod(number, len(rooms))
    room = random.Random(f"{seed} {epoch}").sample(rooms, len(rooms))[position]
    return [Job(room, arm, epoch * size + member) for member in range(size)]


class Schedule:
    """The RL loop: it starts groups as far ahead as staleness allows, and steps once a batch is ready."""

    def __init__(self, config: RlConfig, work: Work, version: int, numbers: Iterator[int]) -> None:
        self.version = version
        self._config, self._work, self._numbers = config, work, numbers
        self._max_staleness = config.max_staleness if config.mode == "async" else 0
        self._per_step = config.batch_size // config.group_size
        self._in_flight: dict[int, int] = {}  # Groups that are begun and not trained on, with their first version.
        self._ready: dict[int, Group] = {}
        self._left_out: list[Group] = []
        self._equal_streak = self._failed_streak = 0  # Groups in a row with equal rewards, and with fewer than two.
        self._changed = asyncio.Condition()

    async def run(self) -> bool:
        """Train to the last step. Return False if it ended early: `rl.patience` groups in a row had equal rewards."""
        async with task_group() as tasks:
            followers: list[asyncio.Task[None]] = []
            feeder = tasks.create_task(self._feed(tasks, followers))
            await self._train()
            for task in (feeder, *followers):
                task.cancel()
        return self.version >= self._config.steps

    @property
    def _out_of_patience(self) -> bool:
        return self._equal_streak >= self._config.patience

    def _has_space(self) -> bool:
        steps_ahead = min(self._max_staleness + 1, self._config.steps - self.version)
        return len(self._in_flight) < steps_ahead * self._per_step and not self._out_of_patience

    async def _feed(self, tasks: asyncio.TaskGroup, followers: list[asyncio.Task[None]]) -> None:
        for number in self._numbers:
            async with self._changed:
                await self._changed.wait_for(self._has_space)
            self._in_flight[number] = self._work.version_of(number, self.version)
            followers.append(tasks.create_task(self._follow(await self._work.begin(number))))

    async def _follow(self, outcome: Awaitable[Group]) -> None:
        group = await outcome
        self._failed_streak = self._failed_streak + 1 if len(group.scored) < 2 else 0
        if self._failed_streak >= MAX_FAILED_GROUPS:
            raise EngineError(
                f"groups keep ending without rewards ({group.problems[-1]}); fix that, and run `rl` again"
            )
        if group.has_reward_variance:
            self._ready[group.number], self._equal_streak = group, 0
        else:
            self._equal_streak += not self._failed_streak
            self._left_out.append(group)
            del self._in_flight[group.number]
        async with self._changed:
            self._changed.notify_all()

    def _due(self) -> list[int]:
        """List the groups that this step must wait for, since their first turns would be too stale after it."""
        waits = self._config.too_stale == "wait" or not self._max_staleness
        oldest = self.version - self._max_staleness
        return [number for number, begun in self._in_flight.items() if waits and begun <= oldest]

    def _can_step(self) -> bool:
        if self._out_of_patience and self._in_flight.keys() == self._ready.keys():
            return True
        return len(self._ready) >= self._per_step and all(number in self._ready for number in self._due())

    async def _train(self) -> None:
        while self.version < self._config.steps:
            began = time.monotonic()
            async with self._changed:
                await self._changed.wait_for(self._can_step)
            if not self._ready:
                return
            batch = [self._ready.pop(number) for number in sorted(self._ready)[: max(self._per_step, len(self._due()))]]
            left_out, self._left_out = self._left_out, []
            await self._work.learn(batch, left_out, time.monotonic() - began)
            self.version += 1
            for group in batch:
                del self._in_flight[group.number]
            async with self._changed:
                self._changed.notify_all()
