"""The work on one room, which goes to one machine. What it needs next follows from the run folder alone."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rootstill.core.config import SamplingConfig
from rootstill.core.records import Label, Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.candidates import runs_of
from rootstill.filtering.rules import ACCEPTED, UNGRADED, UNJUDGED, Filter
from rootstill.grading.stage import Grader
from rootstill.rooms.room import Room
from rootstill.sampling.branches import TrackRecord, begun_branches, weigh_branches
from rootstill.sampling.jobs import Job


@dataclass(frozen=True)
class Acceptance:
    """What decides, while sampling goes on, whether a room needs more."""

    grader: Grader
    filter: Filter
    labels: Mapping[str, Label]
    sampling: SamplingConfig
    floor: float
    """Grading stops once this score is out of reach."""


@dataclass(frozen=True)
class RoomWork:
    jobs: tuple[Job, ...]
    quota: int | None = None
    """Stop at this many accepted rollouts. None runs every job."""
    grade_all: bool = False
    """Without a quota: grade each rollout too."""
    record: TrackRecord | None = None
    """With branches: how they have fared, in a record that all rooms share."""

    @property
    def needs_judge(self) -> bool:
        return bool(self.quota or self.grade_all or self.record)

    @property
    def room(self) -> Room:
        return self.jobs[0].room


@dataclass(frozen=True)
class RoomProgress:
    used: int
    """How many of the jobs are begun or due."""
    accepted: int = 0
    to_run: Sequence[Job] = ()
    to_grade: Sequence[Rollout] = ()
    errors: Mapping[str, str] = field(default_factory=dict)
    """By rollout id, why it has no result or no score."""

    @property
    def done(self) -> bool:
        return not self.to_run and not self.to_grade


def work_by_room(
    jobs: Sequence[Job], quota: int | None = None, grade_all: bool = False, record: TrackRecord | None = None
) -> list[RoomWork]:
    by_room: dict[str, list[Job]] = {}
    for job in jobs:
        by_room.setdefault(job.room.name, []).append(job)
    return [RoomWork(tuple(room_jobs), quota, grade_all, record) for room_jobs in by_room.values()]


def room_progress(
    run: RunFolder,
    acceptance: Acceptance | None,
    work: RoomWork,
    tried: Collection[str] = (),
    graded: Collection[str] = (),
) -> RoomProgress:
    """Work out what a room has and what it needs next.

    With a quota its jobs run in batches. Each is planned from the whole of those before it, so the order of finishing
    decides nothing. Any branches that pay come before the next batch. `tried` and `graded` are the ids that this
    command has run and graded. If they ended in `error` or without a score, they wait for the next command, and after a
    whole batch of such, so does the room.
    """
    parents: list[tuple[Job, Rollout]] = []
    errors: dict[str, str] = {}
    accepted, used, wanted = 0, 0, work.quota or math.inf
    while used < len(work.jobs) and accepted < wanted:
        size = max(acceptance.sampling.wave, work.quota - accepted) if work.quota and acceptance else len(work.jobs)
        batch = [(job, job.stored(run)) for job in work.jobs[used:][:size]]
        used += len(batch)
        parents += [(job, stored) for job, stored in batch if stored]
        begun = [branch for pair in parents for branch in begun_branches(run, *pair)] if work.record else []
        due = batch + begun
        errors |= {job.id: stored.error for job, stored in due if stored and stored.error and job.id in tried}
        if to_run := [job for job, stored in due if not stored or (stored.met_a_fault and job.id not in tried)]:
            return RoomProgress(used, accepted, to_run=to_run, errors=errors)
        if not (work.needs_judge and acceptance):
            break
        branches = [stored for _, stored in begun if stored]
        rollouts = [*(stored for _, stored in parents), *branches]
        grades = acceptance.grader.current(pairs := [(rollout, work.room) for rollout in rollouts])
        if work.grade_all:
            scored = {name for name, grade in grades.items() if grade.settles(0)}
            unscored = [rollout for rollout in rollouts if not rollout.error and rollout.id not in scored]
            errors |= {rollout.id: grades[rollout.id].obstacle for rollout in unscored if rollout.id in graded}
            to_grade = [rollout for rollout in unscored if rollout.id not in graded]
            return RoomProgress(used, to_grade=to_grade, errors=errors)
        rules = replace(acceptance.filter, config=acceptance.filter.config.without_caps(), quota=work.quota)
        reasons = rules.decide(runs_of(run, pairs, grades, acceptance.labels))
        accepted = list(reasons.values()).count(ACCEPTED)
        missing = max(1, work.quota - accepted) if work.quota else None
        errors |= {name: grades[name].obstacle for name in graded if reasons.get(name) == UNGRADED}
        undecided = (UNJUDGED, UNGRADED) if accepted < wanted else (UNJUDGED,)
        to_grade = [rollout for rollout in rollouts if reasons[rollout.id] in undecided and rollout.id not in graded]
        if to_grade:
            return RoomProgress(used, accepted, to_grade=to_grade[:missing], errors=errors)
        limits = acceptance.sampling, rules.config.min_coverage
        offers = weigh_branches(run, *limits, work.record, parents, branches, reasons) if work.record else []
        next_batch_begun = used < len(work.jobs) and run.journal(work.jobs[used].id).exists()
        if offers and accepted < wanted and not next_batch_begun:
            return RoomProgress(used, accepted, to_run=offers[:missing], errors=errors)
        if all(job.id in errors for job, _ in batch):
            break
    return RoomProgress(used, accepted, errors=errors)


def extra_work(config: SamplingConfig, results: Sequence[tuple[RoomWork, RoomProgress]], budget: int) -> list[RoomWork]:
    """Share what is left of `budget` rollouts evenly among the rooms that have nothing accepted and no errors."""
    used: Counter[str] = Counter()
    for work, progress in results:
        used[work.room.name] += progress.used
    settled = {work.room.name for work, progress in results if progress.accepted or progress.errors}
    cap, spare = config.max_per_room or 4 * config.per_room, budget - used.total()
    works = {work.room.name: work for work, _ in results}
    rooms = [name for name in works if name not in settled and used[name] < cap][: max(spare, 0)]
    indices = {name: range(used[name], min(cap, used[name] + spare // len(rooms))) for name in rooms}
    return [replace(works[name], jobs=tuple(map(works[name].jobs[0].at, indices[name])), quota=1) for name in rooms]
