"""Turns a record of format 1 into today's as it is read. Nothing is written, and no config is needed."""

import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rootstill.core.hashing import digest, episode_digest

Json = dict[str, Any]
RL_ARMS = ("rl", "distilled_rl")


def upgraded(kind: str, data: Json, path: Path) -> Json:
    """Return the record at `path` in today's format. One that has no step here counts as damaged, and is made again."""
    return data | _STEPS[kind](data, path) | {"format": 2}


def arm_id(split: str, arm: str, adapter: str | None, variant: str | None, subagent_variant: str | None) -> str:
    """Give one id to all that told the arms of format 1 apart."""
    return digest(split, arm, None if split == "train" and arm in RL_ARMS else adapter, variant, subagent_variant)


def upgraded_journal(lines: list[Json]) -> list[Json]:
    """Leave out the attempts that ran under other settings or weights than the last of format 1."""
    starts = [(at, line) for at, line in enumerate(lines) if "settings" in line and line["event"] == "start"]
    first, last = 0, starts[-1][1] if starts else {}
    for (_, line), (following, _) in itertools.pairwise(starts):
        if line["settings"] != last["settings"] or line.get("weights", last.get("weights")) != last.get("weights"):
            first = following
    for _, line in starts:
        del line["settings"]
        line.pop("weights", None)
    return lines[first:]


def _manifest(data: Json, path: Path) -> Json:
    pins = data.get("pinned", {})
    commits = {
        pin[key.replace(".revision", ".model")]: commit
        for pin in reversed(pins.values())
        for key, commit in pin.items()
        if key.endswith(".revision") and commit
    }
    main = pins.get("train") or pins.get("eval") or {}
    defaults: Json = {"harness.max_handovers": 0} if main and not main.get("harness.max_handovers") else {}
    defaults |= {"filter.reject": []} if any(path.parent.glob("datasets/*/card.json")) else {}
    defaults |= {"harness.memo_chars": 200_000} if pins else {}
    return {"commits": commits, "defaults": defaults, "unmigrated": pins}


def _rollout(data: Json, path: Path) -> Json:
    trajectory = json.loads(path.with_name("trajectory.json").read_bytes())
    memo = path.with_name("memo.md").read_bytes().decode(errors="replace")
    variants = data.get("variant"), data.get("subagent_variant")
    return {
        "arm_id": arm_id(data["split"], data["arm"], data["policy"].get("adapter"), *variants),
        "memo": data.get("memo") or digest(memo),
        "content": episode_digest(trajectory["segments"], trajectory["messages"], memo),
        "store": data.get("store") or "",
        "harness_rules": data.get("harness_rules", 1),
    }


def _trajectory(data: Json, path: Path) -> Json:
    from rootstill.harness.actions import TOOL

    return {"tools": data.get("tools") or [TOOL] * any("tool_calls" in message for message in data["messages"])}


def _label(data: Json, path: Path) -> Json:
    from rootstill.core.records import Rollout

    rollout = Rollout.load_if_whole(path.with_name("rollout.json"))
    return {"subject": rollout.subject if rollout else ""}


def _dataset_card(data: Json, path: Path) -> Json:
    return {"sources": data.get("sources") or [name for name, why in data["reasons"].items() if why != "room_changed"]}


def _adapter_card(data: Json, path: Path) -> Json:
    card = path.parents[2] / "datasets" / data["dataset"] / "card.json"
    return {"stores": json.loads(card.read_bytes()).get("stores", {}) if data["dataset"] and card.exists() else {}}


def _plan(data: Json, path: Path) -> Json:
    readers = data.get("subagent_variants", [None])
    arms = itertools.product(data["arms"], readers)
    return {"arms": [arm_id(path.stem, name, adapter, data.get("variant"), each) for (name, adapter), each in arms]}


_STEPS: dict[str, Callable[[Json, Path], Json]] = {
    "Manifest": _manifest,
    "Rollout": _rollout,
    "Trajectory": _trajectory,
    "Label": _label,
    "DatasetCard": _dataset_card,
    "AdapterCard": _adapter_card,
    "Plan": _plan,
    **dict.fromkeys(("Grade", "Choice", "Control"), lambda data, path: {"inputs": {}}),
}
