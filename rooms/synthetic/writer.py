"""Filling in templates."""

import datetime
import functools
import random
import re
from collections.abc import Callable

from rootstill.core.records import Split
from rootstill.rooms.building import spell_amount, spell_date
from rootstill.rooms.kinds import KINDS
from rootstill.rooms.synthetic import filler, wording

_HARMLESS = (filler.PLAIN, filler.ROUTINE, filler.LOOKALIKES, wording.ENTRIES, filler.UNSIGNED)
_RUNNING_SHARES = (0.63, 0.93, 0.96, 0.99, 1.0)
_TERMS = [name for key in wording.CLAUSES for name in (KINDS[key].name, *KINDS[key].synonyms)]
_FIRST_DAY = datetime.date(2024, 1, 1)


@functools.cache
def _pieces(template: str) -> list[str]:
    """Fixed text at even places; a `[choice]` or a `{slot}` at odd ones."""
    return re.split(r"(\[[^]]*\]|\{\w+\})", template)


class Writer:
    """Findings and filler draw their figures alike, so that the figures give nothing away."""

    def __init__(self, rng: random.Random, split: Split) -> None:
        self.rng, self._split = rng, split
        self._slots: dict[str, Callable[[], object]] = {
            **{name: functools.partial(rng.choice, words.split()) for name, words in filler.SLOTS.items()},
            "amount": lambda: spell_amount(self.amount()),
            "date": lambda: spell_date(self.date()),
            "reference": self.reference,
            "days": lambda: rng.randrange(5, 91),
            "paper": lambda: self.say(wording.PAPERS),
            "term": lambda: rng.choice(_TERMS),
        }
        company = self.name()
        self.company = company
        self._slots["company"] = lambda: company

    def name(self) -> str:
        return self._fill("{start}{end} {trade}", {})

    def amount(self) -> int:
        return self.rng.randrange(100, 1000) * self.rng.choice((100, 1000, 10_000))

    def date(self) -> datetime.date:
        return _FIRST_DAY + datetime.timedelta(self.rng.randrange(6 * 365))

    def reference(self) -> str:
        return f"{self.rng.choice('ABCDEFGHJK')}-{self.rng.randrange(10**7, 10**8)}"

    def say(self, templates: wording.Templates, **given: object) -> str:
        return self._fill(self.rng.choice(templates[self._split]), given)

    def harmless(self, party: str, sentences: int) -> list[str]:
        groups = self.rng.choices(_HARMLESS, cum_weights=_RUNNING_SHARES, k=sentences)
        return [self.say(templates, party=party) for templates in groups]

    def _fill(self, template: str, given: dict[str, object]) -> str:
        pieces = _pieces(template).copy()
        for at in range(1, len(pieces), 2):
            inside = pieces[at][1:-1]
            if pieces[at][0] == "[":
                pieces[at] = self.rng.choice(inside.split("|"))
            else:
                pieces[at] = str(given[inside] if inside in given else self._slots[inside]())
        return "".join(pieces)
