"""`make bench-rl`: steps in the same time, asynchronous against synchronous; then step_overhead.py.

Here the schedule, sampler, sandbox and judge are the real ones. The server is scripted, and a training step is a pause.
"""

import asyncio
import contextlib
import itertools
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import step_overhead
from loopback import serving, write_config, write_room
from measuring import hardware

from rootstill.core import load_config
from rootstill.core.files import write_json
from rootstill.core.hashing import derive_seed
from rootstill.pipeline.opening import for_writing
from rootstill.rl.schedule import Group, Schedule, begin_group, group_jobs
from rootstill.sampling.runner import Runner

OUT = Path("runs/bench/rl.json")
MEDIAN_S, SIGMA, EPISODES, CAP, SECONDS = 1.5, 1.0, 32, 4, 150


def length_of(turn_seed: int) -> float:
    return MEDIAN_S * random.Random(turn_seed).lognormvariate(0, SIGMA)


async def script(body: dict[str, Any]) -> str:
    if body["model"] == "judge":
        return f"Verdict: {random.Random(body['messages'][0]['content']).choice(['pass', 'fail'])}"
    await asyncio.sleep(length_of(body["seed"]))
    return f"```python\nwrite_memo('{body['seed']}')\nfinish()\n```"


class Paused:
    def __init__(self, begin: Callable[[int], Any]) -> None:
        self.begin, self.began = begin, time.monotonic()
        self.begun: dict[int, int] = {}
        self.steps: list[dict[str, Any]] = []

    def version_of(self, number: int, now: int) -> int:
        return self.begun.setdefault(number, now)

    async def learn(self, batch: Sequence[Group], left_out: Sequence[Group], waited_s: float) -> None:
        await asyncio.sleep(MEDIAN_S)
        lengths = [length_of(derive_seed(rollout.seed, 0)) for group in batch for rollout, _ in group.scored]
        staleness = len(self.steps) - min(self.begun[group.number] for group in batch)
        self.steps.append({"at": time.monotonic() - self.began, "lengths": lengths, "staleness": staleness})


async def side(mode: str, scratch: Path, url: str) -> dict[str, Any]:
    rl = {"mode": mode, "steps": 10_000, "batch_size": EPISODES, "max_staleness": CAP}
    file = write_config(scratch / f"{mode}.yaml", url, scratch / "rooms", rl=rl, sampling={"concurrency": EPISODES})
    with for_writing(config := load_config(file), quiet=True) as experiment:
        run, rooms, arm = experiment.run, experiment.rooms["train"], experiment.arm("rl", "train", experiment.base)
        async with Runner(experiment, [arm], rooms) as runner:
            work = Paused(lambda n: begin_group(runner, run, group_jobs(rooms, arm, config.rl.group_size, 0, n), n))
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(Schedule(config.rl, work, 0, itertools.count()).run(), SECONDS)
    lengths = [length for step in work.steps for length in step["lengths"]]
    return {
        "steps": len(work.steps),
        "seconds_per_step": work.steps[-1]["at"] / len(work.steps),
        "episodes_trained_on": len(lengths),
        "mean_episode_s": statistics.fmean(lengths),
        "most_staleness": max(step["staleness"] for step in work.steps),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name, serving(script) as url:
        os.environ["ROOTSTILL_CACHE"] = f"{name}/cache"
        write_room(Path(name, "rooms"), 2, 200)
        sides = {mode: asyncio.run(side(mode, Path(name), url)) for mode in ("sync", "async")}
    assert sides["async"]["most_staleness"] <= CAP
    ratios = {"async_vs_sync": sides["async"]["steps"] / sides["sync"]["steps"]}
    ratios["episode_length_async_vs_sync"] = sides["async"]["mean_episode_s"] / sides["sync"]["mean_episode_s"]
    with tempfile.TemporaryDirectory() as name:
        sides["on_vllm"] = step_overhead.compare(Path(name))
    ratios["step_overhead"] = sides["on_vllm"].pop("step_overhead")
    write_json(
        OUT, {"hardware": hardware(), "seconds": SECONDS, "median_episode_s": MEDIAN_S, **sides, "ratios": ratios}
    )
    print(OUT.read_text())


if __name__ == "__main__":
    main()
