"""Seeded synthetic rooms, with planted findings and the rubric that lists them."""

import datetime
import random
from pathlib import Path
from typing import Literal

from rootstill.core.records import Split
from rootstill.rooms import wording
from rootstill.rooms.building import Draft, write_rooms
from rootstill.rooms.kinds import instructions
from rootstill.rooms.mini import mini_room
from rootstill.rooms.task import Built, Check

Preset = Literal["default", "mini"]
FINDING_SHARE = 0.3
"""Of the documents that can hold one."""


def generate_rooms(
    out: Path, count: int, docs: tuple[int, int], *, seed: int = 0, split: Split = "train", preset: Preset = "default"
) -> list[Path]:
    """Write `count` task folders below `out`, with from `docs[0]` to `docs[1]` documents each."""
    return write_rooms(out, count, docs, seed, split, mini_room if preset == "mini" else _room)


def _company(rng: random.Random) -> str:
    return f"{rng.choice(wording.NAME_STARTS)}{rng.choice(wording.NAME_ENDS)} {rng.choice(wording.TRADES)}"


def _amount(rng: random.Random) -> int:
    return rng.randrange(100, 1000) * rng.choice((100, 1000, 10_000))


def _date(rng: random.Random, first_year: int) -> datetime.date:
    return datetime.date(first_year, 1, 1) + datetime.timedelta(rng.randrange(4 * 365))


def _sentence(rng: random.Random, template: str, names: dict[str, str], amount: int, day: datetime.date) -> str:
    return template.format(
        amount=f"${amount:,}",
        date=f"{day:%B} {day.day}, {day.year}",
        days=rng.randrange(5, 91),
        reference=f"{rng.choice('ABCDEFGHJK')}-{rng.randrange(10_000, 100_000)}",
        **{slot: rng.choice(words) for slot, words in wording.SLOTS.items()},
        **names,
    )


def _room(rng: random.Random, size: int) -> Draft:
    company = _company(rng)
    documents: dict[str, str] = {}
    checks: list[Check] = []
    for number in range(1, size + 1):
        must_hold = number == size and not checks
        folder = rng.choice([name for name, (_, kinds) in wording.CATEGORIES.items() if kinds or not must_hold])
        titles, kinds = wording.CATEGORIES[folder]
        title, names = rng.choice(titles), {"company": company, "party": _company(rng)}
        path = f"{folder}/{number:04d} {title} - {names['party']}.txt"
        count = max(8, round(rng.lognormvariate(3.7, 0.6)))
        sentences = [
            _sentence(rng, rng.choice(wording.PLAIN), names, _amount(rng), _date(rng, 2021)) for _ in range(count)
        ]
        if kinds and (must_hold or rng.random() < FINDING_SHARE):
            kind, amount, day = rng.choice(kinds), _amount(rng), _date(rng, 2027)
            sentences.insert(
                rng.randrange(count), _sentence(rng, rng.choice(wording.FINDINGS[kind]), names, amount, day)
            )
            checks.append(Check(document=path, kind=kind, amounts=(amount,), dates=(day,)))
        clauses = [f"{at // 4 + 1}. {' '.join(sentences[at : at + 4])}" for at in range(0, len(sentences), 4)]
        documents[path] = "\n\n".join([title.upper(), f"{company} and {names['party']}", *clauses]) + "\n"
    asked = tuple(wording.FINDINGS)
    task = instructions(asked, ", its amount and its date")
    return Draft(f"Acquisition of {company}", task, documents, checks, Built(kinds=asked))
