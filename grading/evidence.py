"""What a root must be told of each document to pass a criterion, and whether a reply tells it."""

import datetime
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from rootstill.core.hashing import digest
from rootstill.grading import rules, statements
from rootstill.grading.deal_claims import makes_claim
from rootstill.grading.figures import amounts_in, dates_in
from rootstill.grading.matters import name_key
from rootstill.grading.room_index import letters_of
from rootstill.rooms.room import Room
from rootstill.rooms.store import Store
from rootstill.rooms.task import Check, Criterion, Statement

VERSION = 1
"""Raise it when the same replies could count otherwise, here or in `filtering/misses.py`."""
PIECE_LETTERS, MOST_PIECES, QUOTED_SHARE = 24, 40, 0.8
"""A text is quoted if this share of its pieces is. Line numbers and cuts break a few."""
LEAST_AMOUNT = 90
"""Smaller numbers are mostly clauses, days and counts."""
_YEARS = range(1990, 2101)
_EMPTY_FIELD = re.compile(r'"[^"\n]{1,80}": ?(?:false|null|""|\[\])')
_SENTENCE_END = re.compile(r"\n|(?<=[a-z)])[.!?] ")
Figure = Decimal | datetime.date


class Told:
    """A text that a root was given. Each way of reading it is worked out on first need."""

    def __init__(self, text: str) -> None:
        self.text = text

    @functools.cached_property
    def prose(self) -> str:
        """The text in lower case, with JSON's fields as words."""
        return _EMPTY_FIELD.sub("", self.text).lower().replace('"', "").replace("_", " ").replace("*", "")

    @functools.cached_property
    def letters(self) -> bytes:
        return letters_of(re.sub(r"\\[ntr]", " ", self.text))

    @functools.cached_property
    def amounts(self) -> set[Decimal]:
        return amounts_in(self.text)

    @functools.cached_property
    def dates(self) -> set[datetime.date]:
        return dates_in(self.text)

    def names(self, names: Iterable[str]) -> bool:
        return any(_name_letters(name) in self.letters for name in names)

    def has(self, figure: Figure | int) -> bool:
        if isinstance(figure, datetime.date):
            return figure in self.dates
        return not self.amounts.isdisjoint(statements.roundings(int(figure)))

    def states(self, check: Check | Statement, room: Room) -> bool:
        """Say whether it gives a check's figures, and its claim or kind. Whom it is about is not looked at."""
        if not (all(map(self.has, check.amounts)) and all(map(self.has, check.dates))):
            return False
        if not all(letters_of(reference) in self.letters for reference in check.references):
            return False
        if isinstance(check, Check):
            return not check.kind or check.kind in rules.claimed_kinds(room, check.document, self.text)
        if check.section and not statements.cites(self.prose, check.section):
            return False
        return not check.claim or any(makes_claim(it, check.claim) for it in _SENTENCE_END.split(self.prose))


@dataclass(frozen=True)
class Need:
    """What one document contributes to a criterion. Quoting its passage meets it, and so does giving all the rest."""

    path: str
    passage: str = ""
    """It is empty if the rubric does not say where in the document the evidence is."""
    pieces: tuple[bytes, ...] = ()
    """Samples of the letters of the passage, or else of the document."""
    figures: frozenset[Figure] = frozenset()
    """Those of the passage. They tell it from the same words in another document."""
    names: tuple[str, ...] = ()
    """The parties that the document names, of which a reply must name one."""
    fact: Check | Statement | None = None
    """What a reply must state. Without it, any one of `figures` will do."""
    is_summed: bool = False
    """The document is a table that must be added up, so a reply must give its rows or their total."""

    def is_quoted(self, told: Told) -> bool:
        found = sum(piece in told.letters for piece in self.pieces)
        return 0 < found >= QUOTED_SHARE * len(self.pieces) and all(map(told.has, self.figures))

    def is_stated(self, told: Told, room: Room) -> bool:
        if self.fact:
            return told.states(self.fact, room)
        if self.is_summed:
            return any(map(_is_a_sum, told.amounts))
        return not self.figures or any(map(told.has, self.figures))

    @property
    def is_distinctive(self) -> bool:
        """Whether it turns on a figure, by which a reply shows that it is about this document."""
        return bool(self.fact.amounts or self.fact.dates or self.fact.references) if self.fact else bool(self.figures)


class Evidence:
    """A room's rubric, as the needs of each criterion."""

    def __init__(self, store: Store, criteria: Sequence[Criterion], parties: Sequence[str]) -> None:
        self._store, self._parties = store, parties
        self.criteria = {criterion.id: criterion for criterion in criteria if self._is_traceable(criterion)}
        """Those that say what they rest on, by id."""
        self._facts = {(it.issue, *it.evidence): it.check for it in self.criteria.values() if it.type == "fact"}
        self.needs = functools.cache(lambda name: tuple(self._needs(self.criteria[name])))
        rubric = [criterion.as_written() for criterion in self.criteria.values()]
        self.key = digest(VERSION, rules.VERSION, statements.VERSION, store.digest, rubric, parties)

    def _is_traceable(self, criterion: Criterion) -> bool:
        check = criterion.check
        paths = (check.document, *check.also) if isinstance(check, Check) else criterion.sources
        return bool(check and paths) and all(path in self._store.documents for path in paths)

    def _needs(self, criterion: Criterion) -> Iterator[Need]:
        if isinstance(check := criterion.check, Check):
            # Figures that are spread over several documents, or computed, stand in no one reply.
            is_joined = check.also or check.finding == "computed"
            own = Check(document=check.document, kind=check.kind) if is_joined else check
            text = self._store.text(check.document)
            yield Need(check.document, pieces=_pieces(text), figures=_stated(own, text), fact=own)
            yield from (Need(path, pieces=_pieces(self._store.text(path))) for path in check.also)
            return
        assert check
        texts = {path: Told(self._store.text(path)) for path in criterion.sources}
        placed = [(_source_of(passage, place, texts), passage) for place, passage in enumerate(criterion.evidence)]
        for path, passage in [*placed, *((path, "") for path in texts if path not in dict(placed))]:
            fact = check if criterion.type == "fact" else self._facts.get((criterion.issue, passage))
            if isinstance(fact, Statement) and fact is not check:
                fact = fact.model_copy(update={"section": None})  # Only the fact's own criterion asks for it.
            need = Need(path, passage, _pieces(passage or texts[path].text), _figures(passage), fact=fact)
            names = [name for name in check.about if texts[path].names([name])]
            names = names or [name for name in self._parties if not passage and texts[path].names([name])]
            yield replace(need, names=tuple(names), is_summed=criterion.type == "computed" and not passage)


def evidence_of(room: Room) -> Evidence:
    return _evidence(room.store, room.task.criteria, room.task.rootstill.parties)


_evidence = functools.lru_cache(maxsize=8)(Evidence)


@functools.lru_cache(maxsize=10_000)
def _name_letters(name: str) -> bytes:
    return letters_of(name_key(name))


def _source_of(passage: str, place: int, texts: dict[str, Told]) -> str:
    """Find a passage's document. Passages are in the order of the sources, which decides if a sheet respelled it."""
    paths, letters = list(texts), letters_of(passage)
    likely = paths[min(place, len(paths) - 1)]
    return next((path for path in (likely, *paths) if letters in texts[path].letters), likely)


def _pieces(text: str) -> tuple[bytes, ...]:
    letters = letters_of(text)
    step = max(PIECE_LETTERS, len(letters) // MOST_PIECES)
    return tuple(letters[at : at + PIECE_LETTERS] for at in range(0, max(1, len(letters) - PIECE_LETTERS + 1), step))


def _stated(check: Check, text: str) -> frozenset[Figure]:
    told = Told(text)
    figures: list[Figure] = [*map(Decimal, check.amounts), *check.dates]
    return frozenset(figure for figure in figures if told.has(figure))


def _figures(passage: str) -> frozenset[Figure]:
    """Return a passage's amounts, or if it has none, its dates."""
    return frozenset(it for it in amounts_in(passage) if _is_a_sum(it)) or frozenset(dates_in(passage))


def _is_a_sum(number: Decimal) -> bool:
    return number >= LEAST_AMOUNT and number == int(number) and int(number) not in _YEARS
