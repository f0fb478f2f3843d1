"""Writes papers from the templates in `wording/`, whose README explains them."""

import datetime
import functools
import random
import re
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import Literal

import yaml

from rootstill.core.records import Record, Split
from rootstill.rooms.deal.names import Names
from rootstill.rooms.deal.papers import Dollars, Form, Line, Paper, Row, spelled

_CHOICE = re.compile(r"\[([^\[\]]*\|[^\[\]]*)\]")
_SLOT = re.compile(r"\{(@?[a-z_]+)(\d?)\}")


class Template(Record):
    texts: tuple[str, ...]
    folder: str = ""
    labels: tuple[str, ...] = ()
    forms: tuple[Form, ...] = ("docx", "pdf")
    routine: Literal["company", "contract"] | None = None
    """Set for a paper that concerns no issue, to what it is about."""
    weight: float = 1.0


@functools.cache
def templates(split: Split) -> dict[str, Template]:
    found = {}
    for file in sorted((resources.files("rootstill.rooms.deal") / "wording" / split).iterdir(), key=str):
        for kind, fields in yaml.load(file.read_text("utf-8"), yaml.CSafeLoader).items():
            found[kind] = Template(texts=fields) if isinstance(fields, list) else Template(**fields)
    return found


def days(count: int) -> datetime.timedelta:
    return datetime.timedelta(count)


def weekday(day: datetime.date) -> datetime.date:
    """Move a day of the weekend back to its Friday."""
    return day - days(max(0, day.weekday() - 4))


class Writer:
    """Fills in one split's templates. `known` are the slots that are the same in every paper."""

    def __init__(self, rng: random.Random, split: Split, names: Names, known: Mapping[str, object]) -> None:
        self.templates, self._rng, self._names, self._known = templates(split), rng, names, known

    def paper(self, kind: str, date: datetime.date, *tables: Sequence[Row], **slots: object) -> Paper:
        """Write a paper. Each line of its template that starts with a bar heads the next of `tables`."""
        template, waiting = self.templates[kind], list(tables)
        lines: list[Line] = []
        for line in re.split(r"\n\s*\n", self.text(kind, date, **slots).strip()):
            if line.startswith("|"):
                lines += [tuple(cell.strip() for cell in line.strip("| ").split("|")), *waiting.pop(0)]
            else:
                lines.append(line.strip())
        label, form = self._rng.choice(template.labels), self._rng.choice(template.forms)
        return Paper(template.folder, label, form, lines, {**self._known, "date": date, **slots})

    def text(self, kind: str, date: datetime.date, **slots: object) -> str:
        return self._filled(kind, {**self._known, "date": date, "year": date.year, **slots}, self._drawn_slots(date))

    def _filled(self, kind: str, values: dict[str, object], drawn: Mapping[str, Callable[[], object]]) -> str:
        def value(slot: re.Match[str]) -> str:
            if slot[1][0] == "@":
                return self._filled(slot[1][1:], values, drawn).strip()
            if (name := slot[1] + slot[2]) not in values:
                values[name] = drawn[slot[1]]()
            return spelled(values[name])

        text, choices = self._rng.choice(self.templates[kind].texts), 1
        while choices:
            text, choices = _CHOICE.subn(lambda choice: self._rng.choice(choice[1].split("|")), text)
        return re.sub(r"(?<=Inc|Ltd)\.\.", ".", _SLOT.sub(value, text))

    def _drawn_slots(self, date: datetime.date) -> dict[str, Callable[[], object]]:
        rng, names = self._rng, self._names
        return {
            "amount": lambda: Dollars(rng.randrange(2_000, 40_000) * 10),
            "small_amount": lambda: Dollars(rng.randrange(400, 19_000)),
            "count": lambda: rng.randrange(3, 40),
            "days": lambda: rng.choice((10, 15, 20, 30, 45, 60, 90)),
            "percent": lambda: f"{rng.randrange(10, 95) / 10}%",
            "reference": lambda: f"{rng.choice('ABCDEFGHJK')}{rng.choice('LMNPRSTVW')}-{rng.randrange(10**4, 10**5)}",
            "earlier": lambda: weekday(date - days(rng.randrange(5, 60))),
            "later": lambda: weekday(date + days(rng.randrange(7, 45))),
            "city": names.city,
            "address": names.address,
            "other": lambda: names.company().name,
        }
