"""`rootstill pilot`: two rooms through every stage, and from them what the full run would yield and cost."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from scipy.stats import binomtest

from rootstill.core.concurrency import run_async
from rootstill.core.config import Config, EvalConfig, FilterConfig, SelectionConfig
from rootstill.core.files import write_json
from rootstill.core.progress import note, reporting_to
from rootstill.core.records import SPLITS, Activity, Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.engines.hardware import local_hardware
from rootstill.engines.placement import gpus_wanted
from rootstill.engines.standby import keeping_servers
from rootstill.eval.statistics import POWER, rooms_needed
from rootstill.filtering.advice import advice
from rootstill.filtering.rules import ACCEPTED, Filter
from rootstill.harness.events import StartEvent, read_events
from rootstill.pipeline.estimates import count_trainings
from rootstill.pipeline.headroom import describe_headroom, measure_headroom, run_pastes, scores_by_room
from rootstill.pipeline.method import run_method
from rootstill.pipeline.opening import for_writing
from rootstill.pipeline.rounds import Round
from rootstill.rooms.room import Room
from rootstill.rooms.run_rooms import Rooms, Side
from rootstill.sampling.experiment import Experiment

TRAIN_STEPS = 3


def run_pilot(config: Config, gain: float = 0.1) -> None:
    """Run two rooms of each side in a run folder of their own, and write the projection to `pilot.json`.

    `gain` is the difference in score, from 0 to 1, that the comparison should be able to tell from zero.
    """
    with for_writing(config, quiet=True) as full:
        rooms: Rooms = {split: full.rooms[split] for split in SPLITS if split == "train" or config.rooms.has(split)}
        rooms |= {"validation": full.rooms["validation"]} if config.selection.rooms else {}
        projected = _run_small(full, rooms, gain)
    write_json(config.run_dir / "pilot.json", projected)
    _print_projection(projected)


def _run_small(full: Experiment, rooms: Rooms, gain: float) -> dict[str, Any]:
    small, config = full.below("pilot", Round(full).arm.setup, "-".join(full.config.train.roles)), full.config
    with RunFolder.locked(small.run.path, full.run) as run, reporting_to(run.activity), keeping_servers(True):
        small.config = _pilot_config(config)
        small.rooms = chosen = {
            split: [replace(room, store=room.store.kept_in(run.store)) for room in _quartile_rooms(side)]
            for split, side in rooms.items()
        }
        note(f"pilot: {' and '.join(room.name for room in chosen['train'])}, in {run.path}")
        run_method(small, ["sample", "grade"])
        grading_s, candidates = _grading_seconds(run), Round(small).candidates()
        grades = {candidate.id: candidate.grade for candidate in candidates if candidate.grade}
        reasons = Filter(config.filter.without_caps(), small.filter.functions).decide(candidates)
        headroom = measure_headroom(candidates, run_async(run_pastes(small, Round(small).arm.setup)))
        if not (passed := {name for name, reason in reasons.items() if reason == ACCEPTED}):
            why = advice(candidates, reasons, config.filter)
            note(f"pilot: nothing passes the filter ({why}); going on with the best runs")
            lenient = FilterConfig(min_coverage=0, min_score=0, top_k=1, supervised=True, reject=())
            small.config = small.config.changed(filter=lenient)
        run_method(small, ["filter", "train", *(["eval"] if "eval" in rooms else [])])
        rollouts = [candidate.rollout for candidate in candidates]
        projected = project(config, run, rooms, rollouts, passed, grading_s, local_hardware().gpus)
        projected["scores"] = headroom
        scores = list(scores_by_room([it for it in candidates if not it.rollout.hinted]).values())
        criteria = min(len(grade.verdicts) for grade in grades.values())
        needed = rooms_needed(scores, criteria, gain, sorted({1, 2, 4, 8, config.eval.per_room}))
        projected["comparison"] = {"gain": gain, "rooms_by_per_room": needed, "rooms": len(rooms.get("eval", ()))}
    return projected


def _quartile_rooms(rooms: Sequence[Room]) -> list[Room]:
    """Pick the rooms at the lower and upper quartiles of size."""
    ordered = sorted(rooms, key=lambda room: room.store.tokens)
    return [ordered[rank] for rank in sorted({len(rooms) // 4, 3 * len(rooms) // 4})]


def _pilot_config(config: Config) -> Config:
    """Cut a config down to a pilot's. Every rollout is sampled and judged, so that the rate is unbiased."""
    one_machine = {"machines": 1, "machine_rank": 0, "main_address": None}
    return config.changed(
        rounds=1,
        selection=SelectionConfig(),
        sampling={"quota": None, "branches": 0, "executor": "local"},
        grading={"scope": "all", "stop_early": False},
        filter={"merge": ()},
        train=one_machine | {"steps": TRAIN_STEPS, "validation_share": 0.0, "trackers": ()},
        eval=EvalConfig(per_room=1, base_greedy=config.eval.base_greedy, judge=config.eval.judge),
    )


def _grading_seconds(run: RunFolder) -> float:
    """Time the `grade` that has just ended. The time is stored, since a pilot that is run again grades nothing."""
    file, last = run.activity.with_name("grading.json"), Activity.load(run.activity)
    if last.total or not file.exists():
        write_json(file, last.updated - last.started)
    return float(json.loads(file.read_bytes()))


def _print_projection(projected: dict[str, Any]) -> None:
    rate, hinted, hours = projected["acceptance"], projected["hinted_acceptance"], projected["hours"]
    for line in describe_headroom(projected["scores"]):
        note(f"pilot: {line}")
    with_hint = f", and {hinted['value']:.0%} of {hinted['rollouts']} more with the hint" if hinted else ""
    note(
        f"pilot: {rate['value']:.0%} of {rate['rollouts']} rollouts pass the filter ({rate['low']:.0%} to "
        f"{rate['high']:.0%}, if other rooms are like these){with_hint}, so the dataset would have about "
        f"{projected['accepted_rollouts']:.0f}"
    )
    stages = ", ".join(f"{stage} {time:.2f}" for stage, time in hours.items())
    cost = "there is no GPU here" if projected["gpu_hours"] is None else f"{projected['gpu_hours']:.1f} GPU hours"
    note(f"pilot: the full run would take about {sum(hours.values()):.2f} hours ({stages}); {cost}")
    note("pilot: that leaves out starting servers, and is too high if two rooms did not keep them busy")
    comparison = projected["comparison"]
    options = ", ".join(f"{rooms} at {count}" for count, rooms in comparison["rooms_by_per_room"].items())
    note(
        f"pilot: to tell a gain of {100 * comparison['gain']:g} points from zero {POWER:.0%} of the time, held-out "
        f"rooms needed at each eval.per_room: {options}; the config has {comparison['rooms']}"
    )


def _busy_seconds(spans: Sequence[tuple[float, float]]) -> float:
    """Return the length of the spans' union, which leaves out starting servers and any pause between commands."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total, reached = total + max(0.0, end - max(start, reached)), max(reached, end)
    return total


def _episode_seconds(run: RunFolder, rollouts: Sequence[Rollout]) -> float:
    spans: list[tuple[float, float]] = []
    for rollout in rollouts:
        for event in read_events(run.journal(rollout.id)):
            spans.append((event.at if isinstance(event, StartEvent) else spans.pop()[0], event.at))
    return _busy_seconds(spans)


def _acceptance(rollouts: Sequence[Rollout], passed: Collection[str]) -> dict[str, float]:
    count = sum(rollout.id in passed for rollout in rollouts)
    interval = binomtest(count, len(rollouts)).proportion_ci(method="wilson")
    return {"value": count / len(rollouts), "low": interval.low, "high": interval.high, "rollouts": len(rollouts)}


def _yield_of_a_room(config: Config, rate: float) -> tuple[float, float]:
    """Return how many rollouts a room would get at this acceptance rate, and how many of them would be kept."""
    sampling = config.sampling
    runs: float = sampling.per_room
    if sampling.quota and rate:
        runs = min(runs, max(sampling.quota / rate, sampling.wave))
    caps = config.filter.top_k or runs, config.filter.max_per_room or runs, sampling.quota or runs
    return runs, min(runs * rate, *caps)


def project(
    config: Config,
    run: RunFolder,
    rooms: Rooms,
    rollouts: Sequence[Rollout],
    passed: Collection[str],
    grading_s: float,
    gpus: int,
) -> dict[str, Any]:
    """Project the full run's `config` and `rooms` from the pilot's `run`, in which some `rollouts` `passed`."""
    plain, hinted = ([it for it in rollouts if it.hinted == wanted] for wanted in (False, True))
    acceptance, hinted_acceptance = _acceptance(plain, passed), _acceptance(hinted, passed) if hinted else None
    runs, kept = _yield_of_a_room(config, acceptance["value"])
    if hinted_acceptance:
        share = len({it.room for it in hinted}) / len({it.room for it in plain})
        more_runs, more_kept = _yield_of_a_room(config, hinted_acceptance["value"])
        runs, kept = runs + share * more_runs, kept + share * more_kept
    kept *= len(rooms["train"])
    evaluated, eval_runs = run.rollouts("eval"), config.eval.rollouts_per_room(bool(config.sampling.hint))

    def episodes(rollouts: Sequence[Rollout], split: Side, count: float) -> float:
        """Project the seconds for `count` rollouts per room, taking time to grow with a room's tokens."""
        pace = _episode_seconds(run, rollouts) / sum(rollout.room_tokens for rollout in rollouts)
        return pace * count * sum(room.store.tokens for room in rooms[split])

    criteria = {split: {room.name: len(room.task.criteria) for room in side} for split, side in rooms.items()}
    per_criterion = grading_s / sum(criteria["train"][rollout.room] for rollout in rollouts)
    seconds = {
        "sample": episodes(rollouts, "train", runs),
        "grade": per_criterion * runs * sum(criteria["train"].values()),
    }
    if adapter := run.trained("distilled"):
        steps = adapter.metrics["steps"]
        length = sum(len(ids) for rollout in rollouts for ids in run.trajectory(rollout.id).segments) / len(rollouts)
        if not length:  # A hosted teacher's runs have no tokens until they are rendered.
            length = sum(step["input_tokens"] for step in steps) / (len(steps) * adapter.card.train["batch_rows"])
        tokens = kept * config.train.epochs * length
        if config.train.steps:
            tokens = config.train.steps * (config.train.batch_tokens or config.train.batch_rows * length)
        timed = steps[1:] or steps  # The first step compiles kernels.
        seconds["train"] = tokens * sum(step["seconds"] for step in timed) / sum(step["input_tokens"] for step in timed)
    if evaluated:
        judging = per_criterion * eval_runs * sum(criteria["eval"].values())
        seconds["eval"] = episodes(evaluated, "eval", eval_runs) + judging
    if evaluated and "validation" in rooms:
        candidates = config.selection.checkpoints * (len(config.trials) + config.rounds - 1) * len(config.train.roles)
        seconds["validation"] = episodes(evaluated, "validation", config.eval.per_room * candidates)
    repeats = {"eval": 1, "validation": 1, "train": count_trainings(config)}
    hours = {stage: repeats.get(stage, config.rounds) * time / 3600 for stage, time in seconds.items()}
    stage_gpus = {"train": config.train.all_processes}
    serving = max(1, gpus_wanted(config.serving))
    return {
        "format": 1,
        "acceptance": acceptance,
        "hinted_acceptance": hinted_acceptance,
        "accepted_rollouts": kept,
        "hours": hours,
        "gpu_hours": sum(time * stage_gpus.get(stage, serving) for stage, time in hours.items()) if gpus else None,
    }
