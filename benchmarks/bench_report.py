"""`make bench-report`: filtering 10,000 rollouts, at first and with another threshold, and the report on 20,000.

Each is compared with parsing: reading each rollout's JSON files once, with `json.loads`. `--rooms 0.1` takes a tenth of
the rooms, which makes the commands' start-up weigh ten times as much.
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from loopback import write_room
from measuring import ROOTSTILL, hardware, measure
from playwright.sync_api import sync_playwright

from rootstill.core import Rollout, RunFolder, Trajectory, load_config
from rootstill.core.files import write_json
from rootstill.core.records import Split, Turn, Usage, Verdict
from rootstill.harness.episode import RULES_VERSION
from rootstill.pipeline.arms import held_out_arms
from rootstill.pipeline.opening import for_writing
from rootstill.pipeline.rounds import Round
from rootstill.sampling.jobs import plan_jobs

OUT = Path("runs/bench/report.json")
TOKENS, CRITERIA = 4000, 40
EVAL_ROOMS, EVAL_PER_ROOM, TRAIN_ROOMS, TRAIN_PER_ROOM = 200, 50, 100, 100


def fill(config: Path, split: Split, rooms: int, per_room: int) -> RunFolder:
    """Made-up rollouts with random scores and coverage."""
    rng, folder = random.Random(0), config.with_name(split)
    for number in range(rooms):
        task = write_room(folder / f"room-{number}", 4, 2000, f"{split} {number}") / "task.json"
        criteria = [{"id": f"C-{n}", "title": "Risk", "match_criteria": "PASS if named."} for n in range(CRITERIA)]
        task.write_text(json.dumps(json.loads(task.read_text()) | {"criteria": criteria}))
    turn = Turn(stop="stop", action="reply", start=TOKENS - 800, end=TOKENS, logprobs=(-0.123456789,) * 800)
    counts = dict.fromkeys(("turns", "subagent_calls", "subagent_failures", "subagent_cut_off", "seconds", "seed"), 1)
    usage = {"root_usage": Usage(), "subagent_usage": Usage(prompt_tokens=9000), "harness_rules": RULES_VERSION}
    with for_writing(load_config(config), quiet=True) as experiment:
        arms, grader = held_out_arms(experiment) if split == "eval" else [Round(experiment).arm], experiment.grader
        for arm in arms:
            experiment.record(arm)
        for job in plan_jobs(experiment.rooms[split], arms, per_room):
            text = " ".join(str(rng.random()) for _ in range(200))
            said = ({"role": "assistant", "content": text},)
            trajectory = Trajectory(segments=(range(TOKENS),), turns=(turn,), messages=said)
            made = {"status": "finished", "coverage": rng.random(), "doc_coverage": 1} | counts | usage | job.fields()
            experiment.run.save_rollout(Rollout(**made, policy=job.arm.setup.root.policy), trajectory, text)
            skill, why = rng.random(), "The memo names this risk and its amount."
            marks = [Verdict(criterion=f"C-{n}", passed=rng.random() < skill, reasoning=why) for n in range(CRITERIA)]
            grader.save(experiment.run.rollout(job.id), job.room, marks)
        return experiment.run


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def ratios_of(seconds: dict[str, float], reported_per_filtered: float) -> dict[str, float]:
    return {
        "filter_again_vs_parsing": seconds["filter_again"] / seconds["parsing"],
        "first_filter_vs_parsing": seconds["first_filter"] / seconds["parsing"],
        "first_report_vs_parsing": seconds["report"] / reported_per_filtered / seconds["parsing"],
    }


def browser_seconds(page: Path) -> dict[str, float]:
    """Time Chromium until the whole page has loaded and shows its table, and then a search."""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        return {
            "opening_the_page": timed(lambda: (tab.goto(page.as_uri()), tab.wait_for_selector("#rollouts td"))),
            "searching": timed(lambda: (tab.fill("[name=search]", "room-7"), tab.wait_for_selector("text=100 of"))),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=float, default=1.0)
    share, seconds, cpu_seconds = parser.parse_args().rooms, {}, {}

    def command(name: str, *arguments: object, memory: str | None = None) -> dict[str, float]:
        before, found = sum(os.times()[2:4]), measure([ROOTSTILL, *arguments], memory)
        seconds[name], cpu_seconds[name] = found["seconds"], sum(os.times()[2:4]) - before
        return found

    with tempfile.TemporaryDirectory() as name:
        scratch, os.environ["ROOTSTILL_CACHE"] = Path(name), f"{name}/cache"
        settings = {"run_dir": f"{name}/run", "rooms": {"train": f"{name}/train", "eval": f"{name}/eval"}}
        settings |= {"root": {"model": f"{name}/none"}, "filter": {"reject": "all", "near_duplicates": 0.9}}
        settings |= {"eval": {"base_greedy": True, "per_room": EVAL_PER_ROOM}, "sampling": {"per_room": TRAIN_PER_ROOM}}
        (scratch / "none").mkdir()
        (config := scratch / "config.yaml").write_text(json.dumps(settings))
        run = fill(config, "eval", round(share * EVAL_ROOMS), EVAL_PER_ROOM)
        report, page = command("report", "report", config, memory="rss"), run.report.with_suffix(".html")
        fill(config, "train", round(share * TRAIN_ROOMS), TRAIN_PER_ROOM)
        seconds |= browser_seconds(page)
        command("first_filter", "filter", config)
        command("filter_again", "filter", config, "filter.min_score=0.6")
        before, files = time.process_time(), run.path.glob("*/train-*/*.json")
        seconds["parsing"] = timed(lambda: [len(json.loads(each.read_bytes())) for each in files])
        cpu_seconds["parsing"] = time.process_time() - before
        rollouts = {split: len(run.rollout_ids(split)) for split in ("train", "eval")}
        sizes = {"page_mb": page.stat().st_size / 1e6, "report_peak_gb": report["peak_gb"]}
        sizes["rows"] = json.loads((run.link("dataset") / "card.json").read_text())["rows"]
    more = rollouts["eval"] / rollouts["train"]
    times = {"seconds": seconds, "cpu_seconds": cpu_seconds}
    ratios = {"ratios": ratios_of(seconds, more), "cpu_ratios": ratios_of(cpu_seconds, more)}
    write_json(OUT, {"hardware": hardware(), "rollouts": rollouts, **times, **sizes, **ratios})
    print(OUT.read_text())


if __name__ == "__main__":
    main()
