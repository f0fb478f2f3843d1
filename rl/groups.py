"""Groups of rollouts, run and graded by the sampler."""

import contextlib
import random
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from rootstill.core.config import Config
from rootstill.core.errors import EngineError
from rootstill.core.run_folder import RunFolder
from rootstill.engines.pool import EnginePool
from rootstill.engines.types import Adapter
from rootstill.rl.schedule import Group
from rootstill.rooms.room import Room
from rootstill.sampling.orders import Order
from rootstill.sampling.plan import Arm, Job
from rootstill.sampling.sampler import Sampler
from rootstill.sampling.stage import set_up


class Groups:
    """Use it with `contextlib.aclosing`. After `aclose`, the next group starts the servers again."""

    def __init__(
        self, config: Config, rooms: Sequence[Room], arm: Arm, latest: Callable[[], Adapter] | None, home: Path
    ) -> None:
        self._config, self._rooms, self._arm, self._latest, self._home = config, rooms, arm, latest, home
        self._run, self._running = RunFolder(config.run_dir), contextlib.AsyncExitStack()
        self._sampler: Sampler | None = None

    async def aclose(self) -> None:
        self._sampler = None
        await self._running.aclose()

    def _jobs(self, number: int) -> tuple[Job, ...]:
        """Each pass over the rooms has its own order."""
        epoch, place = divmod(number, len(self._rooms))
        room = random.Random(f"{self._config.sampling.seed} {epoch}").sample(self._rooms, len(self._rooms))[place]
        size = self._config.rl.group_size
        return tuple(Job(room, "train", self._arm, epoch * size + member) for member in range(size))

    async def begin(self, number: int) -> Awaitable[Group]:
        jobs = self._jobs(number)
        if not (sampler := self._sampler):
            setup = set_up(
                self._config, self._run, jobs, self._latest() if self._latest else None, True, self._latest, self._rooms
            )
            pool = await self._running.enter_async_context(EnginePool(self._config, home=self._home))
            sampler = self._sampler = await self._running.enter_async_context(contextlib.aclosing(Sampler(setup, pool)))
            await sampler.open()
        return self._outcome(number, jobs, sampler, await sampler.begin(Order(jobs, graded=True)))

    async def check(self, adapter: Adapter) -> None:
        if self._sampler:
            await self._sampler.check(adapter)

    async def _outcome(self, number: int, jobs: Sequence[Job], sampler: Sampler, ticket: int) -> Group:
        problems = (standing := await sampler.result(ticket)).errors
        if not standing.done:
            cause = next(iter(problems.values()), "see `rootstill show`")
            raise EngineError(f"rollouts keep ending in error ({cause}); fix that, and run `rl` again")
        found = ((self._run.rollout(job.id), self._run.grade(job.id)) for job in jobs if job.id not in problems)
        scored = [(rollout, grade.score) for rollout, grade in found if rollout and grade and grade.score is not None]
        return Group(number, scored, list(problems.values()))
