"""From a pilot's run folder to the acceptance rate and hours of the full run."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from scipy.stats import binomtest

from rootstill.core.config import Config
from rootstill.core.files import read_lines
from rootstill.core.records import Rollout, Split
from rootstill.core.run_folder import RunFolder
from rootstill.rooms.room import Room


def _busy_seconds(spans: Sequence[tuple[float, float]]) -> float:
    """The length of their union, which leaves out starting servers and any pause between commands."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total, reached = total + max(0.0, end - max(start, reached)), max(reached, end)
    return total


def _episode_seconds(run: RunFolder, rollouts: Sequence[Rollout]) -> float:
    spans: list[tuple[float, float]] = []
    for rollout in rollouts:
        for event in read_lines(run.rollout_dir(rollout.id) / "journal.jsonl"):
            begun = event["at"] if event["event"] == "start" else spans.pop()[0]
            spans.append((begun, event["at"]))
    return _busy_seconds(spans)


def project(
    config: Config, run: RunFolder, rooms: Mapping[Split, Sequence[Room]], passed: int, grading_s: float, gpus: int
) -> dict[str, Any]:
    """`config` and `rooms` are the full run's. `passed` of the pilot's training rollouts pass its thresholds."""
    sampled, evaluated, sampling = run.rollouts("train"), run.rollouts("eval"), config.sampling
    rate, interval = passed / len(sampled), binomtest(passed, len(sampled)).proportion_ci(method="wilson")
    runs: float = sampling.per_room
    if sampling.quota and rate:
        runs = min(runs, max(sampling.quota / rate, sampling.wave))
    kept = len(rooms["train"]) * min(
        runs * rate, config.filter.top_k or runs, config.filter.max_per_room or runs, sampling.quota or runs
    )
    eval_runs = config.eval.rollouts_per_room

    def episodes(rollouts: Sequence[Rollout], split: Split, count: float) -> float:
        """Time is taken to grow with the tokens of the room."""
        pace = _episode_seconds(run, rollouts) / sum(each.room_tokens for each in rollouts)
        return pace * count * sum(room.store.tokens for room in rooms[split])

    criteria = {split: {room.name: len(room.task.criteria) for room in some} for split, some in rooms.items()}
    per_criterion = grading_s / sum(criteria["train"][each.room] for each in sampled)
    seconds = {
        "sample": episodes(sampled, "train", runs),
        "grade": per_criterion * runs * sum(criteria["train"].values()),
    }
    if run.adapter.exists():
        steps = json.loads((run.adapter / "metrics.json").read_bytes())["steps"]
        length = sum(len(ids) for each in sampled for ids in run.trajectory(each.id).segments) / len(sampled)
        tokens = kept * config.train.epochs * length
        if config.train.steps:
            tokens = config.train.steps * (config.train.batch_tokens or config.train.batch_rows * length)
        timed = steps[1:] or steps  # The first step compiles kernels.
        seconds["train"] = tokens * sum(each["seconds"] for each in timed) / sum(each["input_tokens"] for each in timed)
    if evaluated:
        judging = per_criterion * eval_runs * sum(criteria["eval"].values())
        seconds["eval"] = episodes(evaluated, "eval", eval_runs) + judging
    times = {"eval": 1, "train": config.rounds * (1 + config.eval.unfiltered)}
    hours = {stage: times.get(stage, config.rounds) * each / 3600 for stage, each in seconds.items()}
    cards = {"train": config.train.all_processes}
    serving = config.vllm.replicas * config.vllm.tensor_parallel
    return {
        "format": 1,
        "acceptance": {"value": rate, "low": interval.low, "high": interval.high, "rollouts": len(sampled)},
        "accepted_rollouts": kept,
        "hours": hours,
        "gpu_hours": sum(each * cards.get(stage, serving) for stage, each in hours.items()) if gpus else None,
    }
