"""Runs and grades the episodes of one machine."""

import asyncio
import contextlib
import math
import resource
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rootstill.core.artefacts import Adapter
from rootstill.core.concurrency import map_bounded, task_group
from rootstill.core.config import SamplingConfig, Serving
from rootstill.core.inputs import key_of
from rootstill.core.processes import holding, is_held
from rootstill.core.records import Rollout
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.pool import EnginePool
from rootstill.engines.read_queue import ReadQueue
from rootstill.harness.conversation import Root
from rootstill.harness.episode import action_form, run_episode
from rootstill.harness.journal import Journal, fork_journal
from rootstill.harness.known_replies import KnownReplies
from rootstill.harness.sandbox import settle_sandbox
from rootstill.harness.setup import Setup
from rootstill.harness.subagents import Readers
from rootstill.sampling.jobs import Job
from rootstill.sampling.room_work import Acceptance, RoomProgress, RoomWork, room_progress

ATTEMPTS = 2
MAX_FAILING_ROOMS = 3
"""After errors in this many rooms with no success between, the server is taken to be down. One room may be to blame."""


@dataclass
class Sampler:
    """Turns rooms' work into stored rollouts. Until `open` it holds only data, and can be sent to another machine."""

    run: RunFolder
    setup: Setup
    """What its arms have in common, with the adapter that any of them gives each role."""
    config: SamplingConfig
    serving: Serving
    private: frozenset[Path]
    """Folders that no cell may read."""
    acceptance: Acceptance | None
    latest: Callable[[], Adapter] | None
    stores_replies: bool
    """Whether journals keep what it takes to train the sub-agents."""

    @property
    def roles(self) -> list[RoleConfig]:
        """The roles to start, in order: the root, any hook's, the sub-agents and any judge."""
        setup, judge = self.setup, [self.acceptance.grader.judge.role] if self.acceptance else []
        hook = [setup.hooks.actor.role] if setup.hooks else []
        return [setup.root.role, *hook, setup.subagent.role, *(role for role in judge if role.needs_model)]

    async def open(self, pool: EnginePool, on_rollout: Callable[[], None]) -> None:
        """Choose the sandbox and start the models."""
        with contextlib.suppress(ValueError):  # The usual 1,024 open files are too few for our sockets and pipes.
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        harness = await settle_sandbox(self.setup.harness, self.private) if self.setup.has_root else self.setup.harness
        self.setup = setup = replace(self.setup, harness=harness)
        adapters = [actor.adapter for actor in (setup.root, setup.hooks and setup.hooks.actor, setup.subagent) if actor]
        models = await pool.open(self.roles, *adapters)
        self.root = models.pop(0)
        self.hook_model = models.pop(0) if setup.hooks else None
        self._readers = Readers(models.pop(0), ReadQueue(setup.subagent.role.concurrency))
        self._judge_model = models[0] if models else None
        self._form, self._on_rollout = action_form(harness, self.root), on_rollout
        self._slots, self._admission = asyncio.Semaphore(self.config.concurrency), asyncio.Lock()
        self._tasks: set[asyncio.Task[RoomProgress]] = set()
        self._failing_rooms: set[str] = set()
        self._gave_up = self._subagents_failing = False
        self._known_replies: dict[str, KnownReplies] = {}

    async def aclose(self) -> None:
        self._readers.queue.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def complete(self, works: Sequence[RoomWork]) -> dict[int, RoomProgress]:
        """Do these rooms' work, and return their progress by position. Some lack it if the servers keep failing."""
        results = {}

        async def follow(position: int, task: asyncio.Task[RoomProgress]) -> None:
            results[position] = await asyncio.shield(task)  # `aclose` cancels it, once no more reads can start.

        async with task_group() as group:
            for position, work in enumerate(works):
                if not self._gave_up:
                    group.create_task(follow(position, await self.begin(work)))
        return results

    async def begin(self, work: RoomWork) -> asyncio.Task[RoomProgress]:
        """Start a room's work, and return once its first episodes run, so that no machine hoards rooms."""
        started = asyncio.Event()
        self._tasks.add(task := asyncio.create_task(self._work_on(work, started)))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: started.set())
        await started.wait()
        return task

    async def _work_on(self, work: RoomWork, started: asyncio.Event) -> RoomProgress:
        acceptance, tried, graded = self.acceptance, set[str](), set[str]()

        async def grade(rollout: Rollout) -> None:
            assert acceptance
            await acceptance.grader.grade(
                rollout, work.room, acceptance.floor * (not work.grade_all), self._judge_model
            )
            graded.add(rollout.id)

        while not (progress := room_progress(self.run, acceptance, work, tried, graded)).done:
            if len(self._failing_rooms) >= MAX_FAILING_ROOMS:
                self._gave_up = True
                break
            await self._run_together(progress.to_run, tried, started)
            await map_bounded(grade, progress.to_grade, len(progress.to_grade))
        work.room.store.release()
        return progress

    async def _run_together(self, jobs: Sequence[Job], tried: set[str], started: asyncio.Event) -> None:
        """Start jobs together, so that they share reads. Half of all slots are enough, so that no server idles."""
        together = min(len(jobs), math.ceil(self.config.concurrency / 2))
        async with task_group() as group:
            async with self._admission if jobs else contextlib.nullcontext():
                for _ in range(together):
                    await self._slots.acquire()
                for position, job in enumerate(jobs):
                    if position >= together:
                        await self._slots.acquire()
                    group.create_task(self._claim(job, tried)).add_done_callback(lambda _: self._slots.release())
            started.set()

    async def _claim(self, job: Job, tried: set[str]) -> None:
        lock = self.run.rollout_dir(job.id) / ".lock"
        while is_held(lock):  # By a machine that the cluster has given up on, but that has not stopped yet.
            await asyncio.sleep(0.5)
        if len(self._failing_rooms) >= MAX_FAILING_ROOMS:
            return
        with holding(lock, f"another process is running {job.id}"):
            if (rollout := job.stored(self.run)) is None or rollout.met_a_fault:
                rollout = await self._run_job(job)
        tried.add(job.id)
        if rollout.error:
            self._failing_rooms.add(rollout.room)
            self._subagents_failing |= bool(rollout.subagent_faults)
        elif rollout.subagent_calls or not self._subagents_failing:  # One with no calls says nothing of their server.
            self._failing_rooms, self._subagents_failing = set(), False
        if not job.branch:
            self._on_rollout()

    async def _run_job(self, job: Job) -> Rollout:
        """Run one job's episode, once more if our side fails, and store its rollout."""
        own, hooks, journal_file = job.arm.setup, self.setup.hooks, self.run.journal(job.id)
        root = Root(self.root.using(own.root.role, own.root.adapter), self._form, self.latest)
        if job.parent and job.branch and not journal_file.exists():
            fork_journal(self.run.journal(job.parent), journal_file, job.branch.shared_turns, job.branch.number)
        for _ in range(ATTEMPTS):
            journal = Journal(journal_file)
            hook = (
                hooks.hook(self.hook_model, job.id, job.room, job.seed, journal) if hooks and self.hook_model else None
            )
            episode = await run_episode(job.room, self.setup, root, self._readers_of(own), job.seed, journal, hook)
            if not episode.outcome.error:
                break
        rollout = Rollout(
            **dict(episode.outcome) | job.fields(),
            supervised=hook.record if hook else None,
            policy=replace(own.root, adapter=root.adapter_now()).policy,
            subagent_policy=own.subagent.policy,
        )
        self.run.save_rollout(rollout, episode.trajectory, episode.memo)
        return rollout

    def _readers_of(self, setup: Setup) -> Readers:
        """Return the sub-agents as an arm has them. Greedy ones reuse the replies that the run knows."""
        role, queue = setup.subagent.role, self._readers.queue
        model = self._readers.model.using(role, setup.subagent.adapter)
        # Under a time limit, an arm that found its replies known would get further than the arm before it.
        if role.temperature or "temperature" in role.extra_body or setup.harness.max_seconds:
            return Readers(model, queue, self.stores_replies)
        inputs = setup.subagent.inputs("subagent") | {"stores_replies": self.stores_replies}
        if (key := key_of(inputs)) not in self._known_replies:
            self._known_replies[key] = KnownReplies(self.run.known_replies / self.run.name_for(inputs))
        return Readers(model, queue, self.stores_replies, self._known_replies[key])
