"""The one way from jobs to graded rollouts, for every stage and command that runs episodes."""

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rootstill.core.artefacts import Adapter
from rootstill.core.errors import EngineError
from rootstill.core.inputs import Stale
from rootstill.core.progress import note, progress
from rootstill.core.records import Rollout
from rootstill.core.roles import TRAINED_ROLES, RoleConfig
from rootstill.engines.pool import EnginePool
from rootstill.engines.standby import current_standby
from rootstill.rooms.room import Room
from rootstill.sampling.branches import TrackRecord
from rootstill.sampling.experiment import Experiment
from rootstill.sampling.jobs import Arm, Job, plan_jobs, stored_rollouts
from rootstill.sampling.room_work import Acceptance, RoomProgress, RoomWork, extra_work, room_progress, work_by_room
from rootstill.sampling.sampler import Sampler
from rootstill.sampling.status import record_plan

if TYPE_CHECKING:
    from rootstill.sampling.cluster import Cluster

MAX_ERROR_SHARE = 0.1
Results = list[tuple[RoomWork, RoomProgress]]


class Runner:
    """Makes the missing rollouts of some arms on some rooms. Use it with `async with`.

    Models start when they are first needed, so a run folder that has it all needs no server. The arms are one of the
    groups of `run_together`.
    """

    def __init__(
        self,
        experiment: Experiment,
        arms: Sequence[Arm],
        rooms: Sequence[Room],
        latest: Callable[[], Adapter] | None = None,
        later: Sequence[RoleConfig] = (),
    ) -> None:
        """`latest` gives the root's adapter before each turn. `later` roles must answer before any work begins."""
        self._experiment, self._config, self._run = experiment, experiment.config.sampling, experiment.run
        self._rooms, self._arms, self._split, self._latest = rooms, arms, arms[0].split, latest
        self.pool = EnginePool(experiment.config.serving, self._run, later, self._split)
        self._retried: set[str] = set()
        self._sampler: Sampler | None = None
        self._cluster: Cluster | None = None
        self._on_rollout: Callable[[], None] = lambda: None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def stop(self) -> None:
        """End all episodes and give up the models. The next job opens them again."""
        async with contextlib.aclosing(self.pool):
            await self._end_episodes()

    async def _end_episodes(self) -> None:
        machines, self._sampler, self._cluster = self._cluster or self._sampler, None, None
        if machines:
            await machines.aclose()

    async def sample(self, per_room: int, quota: int | None = None) -> EngineError | None:
        """Run each arm `per_room` times on each room, or until the room has `quota` accepted rollouts.

        If a few end in `error`, later stages can still work, so the error is returned. If more do, it is raised.
        """
        for arm in self._arms:
            if arm.name == "base" and (changes := arm.why_new(self._run)):  # All else is measured against it.
                raise Stale(
                    f"{self._run.path} holds {arm.split} rollouts sampled with other settings: {changes}; "
                    f"restore them, or set a new run_dir, or set those aside: "
                    f"`rootstill redo {self._run.path} --split {arm.split}`"
                )
            self._experiment.record(arm)
        jobs, label = plan_jobs(self._rooms, self._arms, per_room), "sample" if self._split == "train" else "eval"
        record_plan(self._experiment, jobs)
        missing = self._count_missing(jobs)
        if quota:
            note(f"sample: up to {len(jobs)} rollouts, for {quota} accepted in each room")
        else:
            note(f"{label}: {missing} rollouts to run, {len(jobs) - missing} done before")
        with progress(label, missing) as self._on_rollout:
            record = TrackRecord() if self._config.branches and self._split == "train" else None
            results = await self._settle(work_by_room(jobs, quota, record=record))
            while quota and _all_done(results) and (extra := extra_work(self._config, results, len(jobs))):
                results += await self._settle(extra)
        await self._end_episodes()  # A cluster's nodes give up their GPUs. This machine's servers stay for the judge.
        if quota:
            _note_quotas(results, quota)
        if self._arms[0].setup.hooks:
            _note_hook_failures([rollout for rollout, _ in stored_rollouts(self._run, jobs)])
        return check_failure_rate(results, self._split)

    async def run_graded(self, jobs: Sequence[Job], label: str) -> int:
        """Run and grade these jobs, and count those left with an error or no score. Many such are an error."""
        with progress(label, self._count_missing(jobs)) as self._on_rollout:
            results = await self._complete(work_by_room(jobs, grade_all=True))
        check_failure_rate(results, label)
        return sum(len(result.errors) for _, result in results)

    async def begin_graded(self, jobs: Sequence[Job]) -> Awaitable[RoomProgress]:
        """Start one room's jobs, and return once they run. Await the result for their grades."""
        return await (await self.sampler()).begin(RoomWork(tuple(jobs), grade_all=True))

    async def check(self, adapter: Adapter) -> None:
        """Refuse an adapter that the running root's server does not apply as the trainer did."""
        if self._sampler:
            await self._sampler.root.check(adapter)

    async def sampler(self, grading: bool = True) -> Sampler:
        """Return this machine's sampler, with its models running."""
        if not self._sampler:
            await (sampler := self._new_sampler(grading)).open(self.pool, lambda: self._on_rollout())
            self._sampler = sampler
        return self._sampler

    @cached_property
    def _acceptance(self) -> Acceptance:
        experiment = self._experiment
        floor = experiment.config.filter.min_score if experiment.config.grading.stop_early else 0.0
        return Acceptance(experiment.grader, experiment.filter, self._run.labels(), self._config, floor)

    def _progress(self, work: RoomWork) -> RoomProgress:
        return room_progress(self._run, self._acceptance if work.needs_judge else None, work, self._retried)

    def _count_missing(self, jobs: Sequence[Job]) -> int:
        return sum(job.is_due(self._run) for job in jobs)

    def _new_sampler(self, grading: bool) -> Sampler:
        config, setup = self._experiment.config, self._arms[0].setup
        for arm, role in ((arm, role) for arm in self._arms for role in TRAINED_ROLES):
            self._experiment.record(arm)
            setup = setup.with_actor(role, arm.setup.actor(role)) if arm.setup.actor(role).adapter else setup
        setup = replace(setup, root=replace(setup.root, adapter=self._latest())) if self._latest else setup
        private = frozenset(map(Path.resolve, {self._run.home.path, *(room.folder for room in self._rooms)}))
        run, acceptance = replace(self._run, path=self._run.path.resolve()), self._acceptance if grading else None
        stores_replies = self._split == "train" and "subagent" in config.train.roles
        return Sampler(run, setup, self._config, config.serving, private, acceptance, self._latest, stores_replies)

    async def _settle(self, works: Sequence[RoomWork]) -> Results:
        """Do the work, until no room wants a branch given the whole record, so that a second command has none."""
        if not (record := works[0].record):
            return await self._complete(works)
        for work in works:  # This enters the stored families in the record.
            self._progress(work)
        while True:
            before, results = dict(record.families), await self._complete(works)
            if record.families == before or not _all_done(results) or any(result.errors for _, result in results):
                return results

    async def _complete(self, works: Sequence[RoomWork]) -> Results:
        results = [self._progress(work) for work in works]
        due = [position for position, result in enumerate(results) if not result.done]
        due.sort(key=lambda index: any(self._run.rollout(job.id) for job in results[index].to_run))  # Failed ones last.
        if due:
            grading, pending = works[0].needs_judge, [works[position] for position in due]
            if self._config.executor == "ray" and not self._cluster:
                from rootstill.sampling.cluster import Cluster

                await self.pool.check_ahead()
                current_standby().stop_idle()  # A node on this machine starts servers of its own.
                self._cluster = Cluster(self._new_sampler(grading), self._split, self._on_rollout)
            for number, result in (await (self._cluster or await self.sampler(grading)).complete(pending)).items():
                results[due[number]] = result
                self._retried |= {job.id for job in pending[number].jobs if job.id not in result.errors}
        return list(zip(works, results, strict=True))


def _all_done(results: Results) -> bool:
    return all(result.done for _, result in results)


def _note_quotas(results: Results, quota: int) -> None:
    accepted: Counter[str] = Counter()
    for work, result in results:
        accepted[work.room.name] += result.accepted
    counts, used = list(accepted.values()), sum(result.used for _, result in results)
    full = sum(count >= quota for count in counts)
    note(
        f"sample: after {used} rollouts, {full} of {len(counts)} rooms have their quota, and "
        f"{counts.count(0)} have nothing accepted"
    )


def _note_hook_failures(rollouts: Sequence[Rollout]) -> None:
    if failed := [record for rollout in rollouts if (record := rollout.supervised) and record.failures]:
        count = sum(record.failures for record in failed)
        note(f"the supervisor failed {count} times, in {len(failed)} episodes, which went on ({failed[-1].failure})")


def check_failure_rate(results: Results, label: str) -> EngineError | None:
    """Return an error that counts the unfinished rollouts, or raise it if they are too many for later stages."""
    errors = [error for _, result in results for error in result.errors.values()]
    if not errors and _all_done(results):
        return None
    unstarted, planned = sum(len(result.to_run) for _, result in results), sum(result.used for _, result in results)
    error = EngineError(
        f"{len(errors) + unstarted} of {planned} {label} rollouts are not done "
        f"({errors[-1] if errors else 'see `rootstill show`'}); "
        "fix that and run the same command, which keeps the finished ones"
    )
    if not _all_done(results) or len(errors) > MAX_ERROR_SHARE * planned:
        raise error
    return error
