"""Tokens per accepted run on simulated rooms: a quota alone, against the same quota with branches.

Every rollout reads its whole room, which is 95% of its tokens. A poor reading has full coverage too, so it shows only
in the grade, and branches can be wasted on it.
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

ROOMS, CAP, QUOTA, BRANCHES, SOUND_READING = 60, 32, 2, 8, 0.6
DOCUMENTS, CHARS = 4, 20_000


async def script(body: dict[str, Any]) -> str:
    text = body["messages"][-1]["content"]
    if body["model"] == "reader":
        return "The fee is at risk." if text.endswith("risks.") else "Nothing."
    if body["model"] == "judge":
        return f'{{"reasoning": "By the script.", "verdict": "{"pass" if "GOOD" in text else "fail"}"}}'
    draw = random.Random(body["seed"]).random()
    if not any(message["role"] == "assistant" for message in body["messages"]):
        return f"```python\nprint(review('List the {'risks' if draw < SOUND_READING else 'names'}.').wait())\n```"
    good = "at risk" in text and draw < float(re.findall(r"rate ([\d.]+)", str(body["messages"]))[0])
    return f"```python\nwrite_memo('{'GOOD' if good else 'POOR'} {body['seed']}')\nfinish()\n```"


def side(folder: Path, url: str, branches: int) -> dict[str, float]:
    sampling = {"per_room": CAP, "max_per_room": CAP, "quota": QUOTA, "branches": branches}
    config = write_config(folder / f"branches-{branches}.yaml", url, folder / "rooms", sampling=sampling)
    measure([ROOTSTILL, "sample", config])
    run, used = RunFolder.open(config.with_suffix("")), totals(url)
    rollouts = run.rollouts()
    candidates = [Candidate(run, rollout, None, run.grade(rollout.id)) for rollout in rollouts]
    reasons = Filter(FilterConfig(), quota=QUOTA).decide(candidates)
    accepted, whole = list(reasons.values()).count(ACCEPTED), [rollout for rollout in rollouts if not rollout.branch]
    endings = [rollout.own_tokens / rollout.tokens for rollout in rollouts if rollout.branch]
    return {
        "rollouts": len(whole),
        "branches": len(endings),
        "accepted": accepted,
        "ending_share": sum(endings) / len(endings) if endings else 0,
        "tokens_per_accepted": (used["root tokens"] + used["reader tokens"]) / accepted,  # By the server's count.
        "judge_tokens_per_accepted": used["judge tokens"] / accepted,
    }


def case(folder: Path, least_rate: float, most_rate: float) -> dict[str, dict[str, float]]:
    """Run both sides on rooms where a memo passes, after a sound reading, at rates spread evenly over a range."""
    for number in range(ROOMS):
        rate = least_rate + (most_rate - least_rate) * number / (ROOMS - 1)
        write_room(folder / "rooms" / f"room-{number:02}", DOCUMENTS, CHARS, title=f"Deal {number} at rate {rate:.4f}")
    with serving(script) as url:
        return {"quota": side(folder, url, 0), "branches": side(folder, url, BRANCHES)}


def compare(scratch: Path) -> dict[str, Any]:
    usual, worst = case(scratch / "usual", 0.1, 0.4), case(scratch / "worst", 1, 1)
    ratios = {
        "branching_tokens_saved": usual["quota"]["tokens_per_accepted"] / usual["branches"]["tokens_per_accepted"],
        "branching_worst_case": worst["branches"]["tokens_per_accepted"] / worst["quota"]["tokens_per_accepted"],
    }
    return {"usual": usual, "reading_decides": worst, "ratios": ratios}
