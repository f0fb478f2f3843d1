"""An order is the work on one room, and goes to one machine. What it needs next follows from the run folder alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from rootstill.core.config import Config, SamplingConfig
from rootstill.core.records import Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.rules import ACCEPTED, UNGRADED, UNJUDGED, candidates_of, decide
from rootstill.grading.stage import current_grades
from rootstill.rooms.room import Room
from rootstill.sampling.plan import Job


@dataclass(frozen=True)
class Order:
    jobs: tuple[Job, ...]
    wanted: int | None = None
    """Stop at this many accepted rollouts. None runs every job."""
    graded: bool = False
    """Without `wanted`: judge every rollout, and not none."""

    @property
    def room(self) -> Room:
        return self.jobs[0].room


@dataclass(frozen=True)
class Standing:
    used: int
    """How many of the order's jobs are begun or due."""
    accepted: int = 0
    to_run: Sequence[Job] = ()
    to_judge: Sequence[Rollout] = ()
    errors: Mapping[str, str] = field(default_factory=dict)

    @property
    def done(self) -> bool:
        return not self.to_run and not self.to_judge


def orders_of(jobs: Sequence[Job], wanted: int | None) -> list[Order]:
    by_room: dict[str, list[Job]] = {}
    for job in jobs:
        by_room.setdefault(job.room.name, []).append(job)
    return [Order(tuple(some), wanted) for some in by_room.values()]


def standing(
    config: Config, run: RunFolder, order: Order, tried: Collection[str] = (), judged: Collection[str] = ()
) -> Standing:
    """A wave is planned only from the whole of the waves before it, so the order of finishing decides nothing.

    `tried` and `judged` are the ids that this command has run and graded. If they ended in `error` or without a score,
    they wait for the next command, and after a whole wave of such, so does the room.
    """
    rollouts: list[Rollout] = []
    errors: dict[str, str] = {}
    accepted = 0
    while len(rollouts) < len(order.jobs) and (order.wanted is None or accepted < order.wanted):
        size = max(config.sampling.wave, order.wanted - accepted) if order.wanted else len(order.jobs)
        wave = [(job, run.rollout(job.id)) for job in order.jobs[len(rollouts) :][:size]]
        errors |= {job.id: str(found.error) for job, found in wave if found and found.error and job.id in tried}
        if to_run := [job for job, found in wave if not found or (found.status == "error" and job.id not in tried)]:
            return Standing(len(rollouts) + len(wave), accepted, to_run=to_run, errors=errors)
        rollouts += [found for _, found in wave if found]
        if order.graded:
            grades = current_grades(run, config.judge, [(each, order.room) for each in rollouts])
            unscored = [
                each for each in rollouts if not (each.error or (each.id in grades and grades[each.id].settles(0)))
            ]
            errors |= {each.id: grades[each.id].obstacle for each in unscored if each.id in judged}
            return Standing(len(rollouts), to_judge=[each for each in unscored if each.id not in judged], errors=errors)
        if order.wanted:
            grades = current_grades(run, config.judge, [(each, order.room) for each in rollouts])
            candidates = candidates_of(run, rollouts, grades, config.filter)
            reasons = decide(candidates, config.filter.without_caps(), order.wanted)
            accepted = list(reasons.values()).count(ACCEPTED)
            stuck = {name for name in judged if reasons.get(name) == UNGRADED}
            errors |= {name: grades[name].obstacle for name in stuck}
            open_ = [each for each in rollouts if reasons[each.id] in (UNJUDGED, UNGRADED) and each.id not in judged]
            if unjudged := [each for each in open_ if accepted < order.wanted or reasons[each.id] == UNJUDGED]:
                to_judge = unjudged[: max(1, order.wanted - accepted)]
                return Standing(len(rollouts), accepted, to_judge=to_judge, errors=errors)
            if all(job.id in errors for job, _ in wave):
                break
    return Standing(len(rollouts), accepted, errors=errors)


def second_chances(config: SamplingConfig, empty: Sequence[tuple[Job, int]], spare: int) -> list[Order]:
    """Share `spare` rollouts evenly among rooms with nothing accepted. Each is given by a job, and its count so far."""
    cap = config.max_per_room or 4 * config.per_room
    rooms = [(job, used) for job, used in empty if used < cap][: max(spare, 0)]
    return [
        Order(tuple(job.at(index) for index in range(used, min(cap, used + spare // len(rooms)))), wanted=1)
        for job, used in rooms
    ]
