"""What the room builders share: sizes, and writing task folders."""

import datetime
import functools
import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rootstill.core.errors import RootstillError
from rootstill.core.files import staged, write_json
from rootstill.core.hashing import derive_seed
from rootstill.core.progress import progress
from rootstill.core.records import Split
from rootstill.rooms.kinds import KINDS, NEXT_STEPS
from rootstill.rooms.scoring import GuessingRule
from rootstill.rooms.task import TASK_FILE, Built, Check, Criterion, Task

MAX_DOCS = 5000
DELIVERABLE = "red-flags-report.md"


@dataclass(frozen=True)
class Draft:
    """A room in memory, before it is written as a task folder."""

    title: str
    instructions: str
    documents: Mapping[str, str | bytes]
    checks: list[Check]
    built: Built


def spell_amount(amount: int) -> str:
    return f"${amount:,}"


@functools.cache
def spell_date(day: datetime.date) -> str:
    return f"{day:%B} {day.day}, {day.year}"


def room_name(index: int) -> str:
    return f"room-{index:03d}"


def room_sizes(count: int, docs: tuple[int, int], rng: random.Random) -> list[int]:
    """Return `count` sizes, evenly spaced on a log scale with both ends, so that even a few rooms vary in size."""
    low, high = docs
    if count < 1 or not 1 <= low <= high <= MAX_DOCS:
        raise RootstillError(f"ask for at least one room, of MIN:MAX documents with 1 <= MIN <= MAX <= {MAX_DOCS}")
    steps = [index / (count - 1) for index in range(count)] if count > 1 else [0.5]
    sizes = [round(low * math.pow(high / low, step)) for step in steps]
    rng.shuffle(sizes)
    return sizes


def write_rooms(
    out: Path, count: int, docs: tuple[int, int], seed: int, split: Split, draft: Callable[[random.Random, int], Draft]
) -> list[Path]:
    """Write `draft(rng, size)` for each room. `out` appears whole or not at all."""
    sizes = room_sizes(count, docs, random.Random(derive_seed(seed, split)))
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise RootstillError(f"{out} is not empty; choose a new folder, or delete that one")
    names = [room_name(index) for index in range(count)]
    with staged(out.resolve()) as folder, progress("building rooms", count) as advance:
        for name, size in zip(names, sizes, strict=True):
            _write_room(folder / name, draft(random.Random(f"{seed} {split} {name}"), size))
            advance()
    return [out / name for name in names]


def _write_room(folder: Path, draft: Draft) -> None:
    for name, text in draft.documents.items():
        path = folder / "documents" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    rule = GuessingRule(draft.checks, len(draft.documents))
    lengths = {path: len(text) for path, text in draft.documents.items() if isinstance(text, str)}
    criteria = [
        _criterion(number, check, rule.in_words(check, lengths)) for number, check in enumerate(draft.checks, 1)
    ]
    task = Task(title=draft.title, instructions=draft.instructions, criteria=tuple(criteria), rootstill=draft.built)
    lab_fields = {"work_type": "review", "deliverables": {DELIVERABLE: DELIVERABLE}}
    write_json(folder / TASK_FILE, lab_fields | task.model_dump(mode="json", exclude_none=True))


def _criterion(number: int, check: Check, rule: str) -> Criterion:
    """Put a check into words in LAB's fields, so that either judge can grade the room."""
    subject = KINDS[check.kind].name if check.kind else "an amount at stake"
    title = f"{subject.capitalize()} in {Path(check.document).name}"
    facts = [*map(spell_amount, check.amounts), *map(spell_date, check.dates)]
    demands = [f"identifies {subject} in {check.document}"]
    if check.next_step:
        title += ": next step"
        demands.append(f"recommends to {NEXT_STEPS[check.next_step].name}")
    else:
        demands += [f"cites {path}" for path in check.also] + [f"states {fact}" for fact in (*facts, *check.references)]
    standard = f"PASS if the report {', and '.join(demands)}. FAIL otherwise."
    for decoy in check.decoys:
        standard += f" FAIL too if it reports the same as an open issue in {decoy}, where it is resolved."
    return Criterion(id=f"C-{number:03d}", title=title, match_criteria=standard + rule, check=check)
