"""Building question rooms, as a table with a row for each."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rootstill.core.config import BuildConfig
from rootstill.core.errors import RootstillError
from rootstill.core.files import write_text
from rootstill.core.records import Split
from rootstill.rooms.building import room_name
from rootstill.rooms.cuad_data import CREDIT
from rootstill.rooms.questions.excerpts import Excerpt, excerpts_for
from rootstill.rooms.questions.kinds import KINDS, Kind
from rootstill.rooms.room import Room
from rootstill.rooms.task import Built

HELD_OUT_GROWTH = 3
"""A held-out room has this many times as many contracts as a training room."""
FEWEST_DOCS = 3
DRAWS = 1000


def write_questions(build: BuildConfig, table: Path, split: Split, count: int) -> None:
    """Write `count` rooms as JSON Lines. The kinds take turns, and more rooms never change earlier ones."""
    pool, growth = excerpts_for(build.cuad_dir, split, build.tuning), HELD_OUT_GROWTH if split == "eval" else 1
    if not FEWEST_DOCS <= build.min_docs <= build.max_docs <= len(pool) // growth:
        raise RootstillError(
            f"question rooms need {FEWEST_DOCS} <= min_docs <= max_docs <= {len(pool) // growth}, since the {split} "
            f"side of {build.cuad_dir} has {len(pool)} usable contracts; change rooms.build"
        )
    write_text(table, "".join(json.dumps(row) + "\n" for row in _rows(build, pool, split, count, growth)))


def _rows(build: BuildConfig, pool: list[Excerpt], split: Split, count: int, growth: int) -> Iterator[dict[str, Any]]:
    kinds = [(name, said) for name, kind in KINDS.items() if (said := wordings(kind, split, build.tuning))]
    for index in range(count):
        turn, place = divmod(index, len(kinds))
        name, said = kinds[place]
        rng = random.Random(f"{build.seed} {split} {index}")
        size = growth * rng.randint(build.min_docs, build.max_docs)
        row = _row(name, said[turn % len(said)], pool, size, rng)
        yield {"id": room_name(index), "kind": name} | row


def wordings(kind: Kind, split: Split, tuning: bool) -> Sequence[str]:
    """Return a kind's wordings on one side. Tuning sees no held-out wording, and no kind that is never trained."""
    if tuning:
        return kind.training[:-1] if split == "train" else kind.training[-1:]
    return kind.training if split == "train" else kind.held_out


def _row(kind: str, wording: str, pool: list[Excerpt], size: int, rng: random.Random) -> dict[str, Any]:
    """Draw many rooms, and choose evenly among their answers. Else "2020" and "New York" would be good guesses."""
    by_answer = {}
    for _ in range(DRAWS):
        room = sorted(rng.sample(pool, size), key=lambda it: it.path)
        if posed := KINDS[kind].pose(room, rng):
            by_answer[posed.answer] = room, posed
    if not by_answer:
        raise RootstillError(f"no room of {size} contracts has one answer to `{kind}`; change the sizes in rooms.build")
    room, posed = rng.choice(list(by_answer.values()))
    return {
        "question": wording.format(**posed.blanks),
        "answer": posed.answer,
        "context": {it.path: it.text for it in room},
        "contracts": [it.contract for it in room],
    }


def with_sources(room: Room) -> Room:
    """Give a loaded row its contracts' names and CUAD's credit, as every built room has."""
    built = Built(contracts=tuple(room.read_row()["contracts"]), credit=CREDIT)
    return replace(room, task=room.task.model_copy(update={"rootstill": built}))
