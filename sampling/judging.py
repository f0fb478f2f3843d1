"""Which training rollouts are worth a judge's time."""

from collections.abc import Sequence

from rootstill.core.config import Config
from rootstill.core.progress import note
from rootstill.core.records import Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.engines.pool import EnginePool
from rootstill.filtering.rules import candidates_of, decide, free_check
from rootstill.grading.stage import Judge, current_grades, grade
from rootstill.rooms.room import Room


async def grade_for_dataset(
    config: Config, run: RunFolder, pool: EnginePool, rollouts: Sequence[tuple[Rollout, Room]], filtering: bool
) -> None:
    """`filtering` says that this command goes on to build the dataset."""
    scope, stop_early, quota = config.grading.scope, config.grading.stop_early, config.sampling.quota
    if config.judge.kind == "rules" or scope == "all" or (scope == "auto" and not (filtering or quota or stop_early)):
        return await grade(run, pool, config.judge, rollouts)
    grades = current_grades(run, config.judge, rollouts)
    candidates = candidates_of(run, [each for each, _ in rollouts], grades, config.filter)
    reasons = decide(candidates, config.filter, quota)
    hopeless = {each.rollout.id for each in candidates if free_check(each, config.filter)}
    hopeless |= {name for name, reason in reasons.items() if reason == "over_quota"}
    judge = Judge(run, config.judge, None)
    for rollout, room in rollouts:
        if rollout.id in hopeless and rollout.id not in grades and rollout.status != "error":
            judge.pass_over(rollout, room, reasons[rollout.id])
    if hopeless:
        note(f"grade: {len(hopeless)} rollouts cannot be accepted and need no score; grading.scope=all gives them one")
    needed = [(rollout, room) for rollout, room in rollouts if rollout.id not in hopeless]
    return await grade(run, pool, config.judge, needed, config.filter.min_score if stop_early else 0.0)
