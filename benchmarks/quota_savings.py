"""Tokens per accepted trajectory on simulated rooms: a fixed count, all judged, against quota mode.

Every rollout reads its whole room, so a rejected one costs as much as an accepted one and no free check catches it.
"""

import random
import re
from pathlib import Path
from typing import Any

from loopback import serving, totals, write_config, write_room
from measuring import ROOTSTILL, measure

from rootstill.core import RunFolder
from rootstill.core.config import FilterConfig
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.rules import ACCEPTED, Filter

ROOMS, CAP, KEEP = 60, 16, 2


async def script(body: dict[str, Any]) -> str:
    text = body["messages"][-1]["content"]
    if body["model"] == "reader":
        return "No risk is in this document."
    if body["model"] == "judge":
        return f'{{"reasoning": "By the script.", "verdict": "{"pass" if "GOOD" in text else "fail"}"}}'
    good = random.Random(body["seed"]).random() < float(re.findall(r"rate ([\d.]+)", text)[0])
    return f"```python\nreview('List the risks.').wait()\nwrite_memo('{'GOOD' if good else 'POOR'}')\nfinish()\n```"


def side(name: str, scratch: Path, url: str, sampling: dict[str, int]) -> dict[str, float]:
    config = write_config(scratch / f"{name}.yaml", url, scratch / "rooms", sampling={"per_room": CAP} | sampling)
    for stage in ("sample", "grade"):
        measure([ROOTSTILL, stage, config])
    run = RunFolder.open(scratch / name)
    candidates = [Candidate(run, each, None, run.grade(each.id)) for each in run.rollouts()]
    accepted = list(Filter(FilterConfig(), quota=KEEP).decide(candidates).values()).count(ACCEPTED)
    used = totals(url)
    return {"rollouts": len(candidates), "accepted": accepted, "tokens": used["tokens"], "judge_calls": used["judge"]}


def compare(scratch: Path) -> dict[str, Any]:
    for number in range(ROOMS):
        rate = 0.1 + 0.8 * number / (ROOMS - 1)
        write_room(scratch / "rooms" / f"room-{number:02}", 8, 8000, title=f"Deal at rate {rate:.4f}")
    with serving(script) as url:
        sides = {"fixed": side("fixed", scratch, url, {})}
        sides["quota"] = side("quota", scratch, url, {"quota": KEEP, "max_per_room": CAP})
    fixed, quota = (each["tokens"] / each["accepted"] for each in sides.values())
    return {**sides, "ratios": {"tokens_per_accepted_saved": fixed / quota}}
