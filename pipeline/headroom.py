"""Whether a pilot's rooms leave anything to learn: the root's mean score against its best, and against `paste`."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from rootstill.core.errors import EngineError
from rootstill.core.progress import note
from rootstill.filtering.candidates import Candidate, runs_of
from rootstill.harness.setup import Setup
from rootstill.sampling.experiment import Experiment
from rootstill.sampling.jobs import plan_jobs, stored_rollouts
from rootstill.sampling.runner import Runner

CLOSE = 0.05
"""Scores that differ by less than this are close."""
Headroom = dict[str, float | None]
_NAMES = {"mean": "mean", "best": "each room's best", "best_with_hint": "its best with the hint", "paste": "paste"}


async def run_pastes(experiment: Experiment, setup: Setup) -> list[Candidate]:
    """Run and grade `setup` without its root, once on each training room."""
    arm, rooms = experiment.arm("paste", "train", setup.without_root()), experiment.rooms["train"]
    jobs = plan_jobs(rooms, [arm], 1)
    try:
        async with Runner(experiment, [arm], rooms) as runner:
            await runner.run_graded(jobs, "paste")
    except EngineError as error:
        note(f"pilot: going on with no score for paste, since {error}")
        return []
    pairs = stored_rollouts(experiment.run, jobs)
    return runs_of(experiment.run, pairs, experiment.grader.current(pairs))


def scores_by_room(runs: Sequence[Candidate]) -> dict[str, list[float]]:
    scores: dict[str, list[float]] = {}
    for run in runs:
        if run.grade and not run.rollout.error:
            scores.setdefault(run.rollout.room, []).append(run.grade.bounds[0])
    return scores


def measure_headroom(runs: Sequence[Candidate], pastes: Sequence[Candidate]) -> Headroom:
    """Average each figure over the rooms that have a score without the hint. Only `best_with_hint` has hinted runs."""
    own = scores_by_room([run for run in runs if not run.rollout.hinted])
    every, pasted = scores_by_room(runs), scores_by_room(pastes)
    figures = {
        "mean": [fmean(scores) for scores in own.values()],
        "best": [max(scores) for scores in own.values()],
        "best_with_hint": [max(every[room]) for room in own if every != own],
        "paste": [fmean(pasted[room]) for room in own if pasted.keys() >= own.keys()],
    }
    return {name: fmean(values) if values else None for name, values in figures.items()}


def describe_headroom(headroom: Headroom) -> Iterator[str]:
    """Yield a line of figures, and a warning for each that the best runs do not clearly beat."""
    known = {name: score for name, score in headroom.items() if score is not None}
    if not known:
        return
    yield "scores on these rooms: " + ", ".join(f"{_NAMES[name]} {score:.1%}" for name, score in known.items())
    best = known.get("best_with_hint", known["best"])
    if best - known["mean"] < CLOSE:
        yield (
            "warning: the best runs score little more than the mean, so there is little to learn from them; "
            "try a higher sampling.per_room, a sampling.hint or a teacher"
        )
    if "paste" in known and best - known["paste"] < CLOSE:
        yield (
            "warning: the best runs do not clearly beat paste, so the root adds little here; "
            "try tasks that need several documents together, or a teacher"
        )
