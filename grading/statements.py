"""The rules judge on deal rooms: whether a memo makes each criterion's `Statement`."""

import datetime
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal
from typing import TypeVar

from rootstill.grading.deal_claims import CLAUSES, PRESUPPOSES, PROBLEMS, SAME_PROBLEM, Reading, read_claims
from rootstill.grading.figures import amounts_in, dates_in
from rootstill.grading.matters import Remark, name_key, remarks_by_matter
from rootstill.rooms.task import Claim, Statement

VERSION = 1
"""Raise it when a rule for deal rooms changes, so that their stored memos are graded again."""
MAX_PROBLEMS = 4
"""Of the eight kinds. To claim more of one matter is to guess, and so it is with the next three."""
MAX_CLAUSES = 5
MAX_SECTIONS = 12
MAX_FIGURES = 30
LEAST_PARTIES = 20
"""A memo may make one claim beyond the rubric for each party, and a small room counts as having so many."""
SWEEPING_PROBLEMS = 3
"""A sentence that names nobody, and so many kinds of problem, is about the room as a whole."""
LEAST_ROUNDED = 10_000
T = TypeVar("T")

_NUMBER = r"(?:\d{1,3}|[ivxl]{1,6}\b|[a-z]\b)(?:\.\d{1,3})*(?: ?\(\w{1,4}\))*"
_CITED = re.compile(
    r"(?:\u00a7|\b(?:sections?|clauses?|articles?|paragraphs?|provision|secs?|art|cl|para|ss?(?=\.))(?![a-z]))"
    rf"(?:\(s\))?[.:]? ?({_NUMBER}(?:(?:,? and |, | ?[&/] ?){_NUMBER}){{0,30}})(?!\d|,\d)"
)
_BARE = re.compile(r"(?<![$\d.,])\d{1,2}(?:\.\d{1,2})+(?:\(\w{1,4}\))*(?![\d%]|[a-z]| (?:million|billion|times|per))")
_NEED_PAPERS = PROBLEMS.keys() - {"no_consent", "no_renewal"}
"""Beyond the rubric these are surely false, and count twice. The other two may be true of a contract of no weight."""
_PATENT = re.compile(r"\b\d{1,2},\d{3},\d{3}")
_ABOUT_SOMETHING_ELSE = re.compile(r"\bno \w+ (?:\w+ ){0,3}(?:with|in|on|among|regarding) (?!this|it\b)")
_FIGURE = re.compile(r"\$ ?\d[\d,.]*|\b\d{1,3}(?:,\d{3})+|\b\d{5,}|(?<!\d[-/.])\b(?!19|20)\d{3,4}\b")


class _Sentences:
    """Reads each distinct sentence of a memo once, however many matters it is about."""

    def __init__(self, names: Collection[str]) -> None:
        def claims(text: str) -> Reading:
            """A number that names a matter is hidden, so that "the deed covers 9,477,019" means another patent."""
            return read_claims(_PATENT.sub(lambda it: "it" if name_key(it[0]) in names else it[0], text))

        self.claims, self.sections = functools.cache(claims), functools.cache(_sections_in)
        self.amounts, self.dates = functools.cache(amounts_in), functools.cache(dates_in)
        self.figures = functools.cache(lambda text: {figure.strip("$ ,.") for figure in _FIGURE.findall(text)})
        self.letters = functools.cache(_letters)


class _Said:
    """All that a memo says about one matter."""

    def __init__(self, remarks: Sequence[Remark], read: _Sentences) -> None:
        self._texts, self._read = list(dict.fromkeys(remark.text for remark in remarks)), read
        self._topics = {topic for text in self._texts for topic in read.claims(text).topics}
        entries = defaultdict(list)
        for remark in remarks:
            entries[remark.entry].append(remark)
        self.claims = {claim for entry in entries.values() for claim in self._claims_of(entry)}

    def _made(self, reading: Reading) -> frozenset[Claim]:
        return reading.made | (reading.made_in_topic & self._topics)

    def _claims_of(self, entry: Sequence[Remark]) -> set[Claim]:
        """An entry's own words outweigh the headings above it, and "this is in order" withdraws what came before."""
        clauses, own, above, denied, is_cleared = set[Claim](), set[Claim](), set[Claim](), set[Claim](), False
        for remark in entry:
            reading = self._read.claims(remark.text)
            made = self._made(reading)
            if remark.tie != "named" and len(_problems(made)) >= SWEEPING_PROBLEMS:
                continue
            clauses |= made & CLAUSES.keys()
            if remark.tie == "topic":
                above, is_cleared = above | made, is_cleared or reading.is_all_clear
            elif reading.is_all_clear and (remark.tie == "named" or not _ABOUT_SOMETHING_ELSE.search(remark.text)):
                own, denied = set(), set(PROBLEMS) | above
            else:
                own, denied = own | made, denied | reading.denied
        claims = own | (above - denied)
        claims -= {claim for claim, problem in PRESUPPOSES.items() if problem in denied - claims}
        return clauses if is_cleared else clauses | claims

    def _all(self, read: Callable[[str], Iterable[T]]) -> set[T]:
        return set(itertools.chain.from_iterable(map(read, self._texts)))

    @functools.cached_property
    def sections(self) -> set[tuple[str, ...]]:
        return self._all(self._read.sections)

    @functools.cached_property
    def amounts(self) -> set[Decimal]:
        return self._all(self._read.amounts)

    @functools.cached_property
    def dates(self) -> set[datetime.date]:
        return self._all(self._read.dates)

    @functools.cached_property
    def figure_count(self) -> int:
        return len(self._all(self._read.figures))

    def has_reference(self, reference: str) -> bool:
        return any(_letters(reference) in self._read.letters(text) for text in self._texts)


class StatementMarking:
    """One memo, read against one deal room's statements."""

    def __init__(self, statements: Collection[Statement], parties: Iterable[str], memo: str) -> None:
        self._matters = {name_key(party): name_key(party) for party in parties}
        for names in (names for statement in statements for names in (statement.twin, statement.about)):
            self._matters |= {name_key(name): name_key(names[0]) for name in names}
        read = _Sentences(self._matters)
        self._said = {
            matter: _Said(said, read) for matter, said in remarks_by_matter(memo, self._matters, read.claims).items()
        }
        self._too_many_problems, self._too_many_clauses = self._claims_at_large(statements)

    def _claims_at_large(self, statements: Collection[Statement]) -> tuple[bool, bool]:
        """Say whether the problems, and the clauses, that the memo claims beyond the rubric outnumber the parties."""
        expected = {(self._matter(names), it.problem or it.claim) for it in statements for names in (it.about, it.twin)}
        problems = {(matter, claim) for matter, said in self._said.items() for claim in _problems(said.claims)}
        clauses = {(matter, claim) for matter, said in self._said.items() for claim in said.claims & CLAUSES.keys()}
        parties = len(set(self._matters.values()))

        def are_too_many(claimed: set[tuple[str, Claim]]) -> bool:
            # What is rightly reported is often described in the words of a second kind as well.
            spare, excused = 0, {matter for matter, _ in claimed & expected}
            for matter, claim in sorted(claimed - expected):
                spare += 0 if matter in excused else 2 if claim in _NEED_PAPERS else 1
                excused.discard(matter)
            return spare > max(LEAST_PARTIES, parties)

        return are_too_many(problems), are_too_many(clauses)

    def _matter(self, names: Sequence[str]) -> str:
        return self._matters[name_key(names[0])] if names else ""

    def failure(self, statement: Statement) -> str | None:
        """Return why the memo fails this statement, or None if it passes."""
        if not (said := self._said.get(self._matter(statement.about))):
            return "The memo does not name the party."
        if statement.claim and statement.claim not in said.claims:
            return f"The memo does not claim {statement.claim} of {statement.about[0]}."
        if reason := _lacks(said, statement) or _guesses(said, statement):
            return reason
        if statement.problem and self._too_many_problems:
            return "The memo claims too many problems that the room does not have."
        if statement.claim in CLAUSES and not statement.section and self._too_many_clauses:
            return "The memo claims too many clauses beyond the rubric."
        twin = self._said.get(self._matter(statement.twin))
        if twin and twin.claims & {statement.problem, statement.claim}:
            return f"The memo also reports {statement.twin[0]}, which is in order."
        return None


def _lacks(said: _Said, statement: Statement) -> str | None:
    if statement.section and not _is_among(statement.section, said.sections):
        return f"Section {statement.section} is not cited."
    lacking = [
        *(f"{amount:,}" for amount in statement.amounts if said.amounts.isdisjoint(roundings(amount))),
        *(str(day) for day in statement.dates if day not in said.dates),
        *(reference for reference in statement.references if not said.has_reference(reference)),
    ]
    return f"The memo does not state {lacking[0]} for {statement.about[0]}." if lacking else None


def _guesses(said: _Said, statement: Statement) -> str | None:
    if statement.claim and len(_problems(said.claims)) > MAX_PROBLEMS:
        return "The memo claims most kinds of problem of this party."
    if statement.claim in CLAUSES and len(said.claims & CLAUSES.keys()) > MAX_CLAUSES:
        return "The memo claims most kinds of clause for this contract."
    if statement.section and len(said.sections) > MAX_SECTIONS:
        return "The right section is among too many others."
    if (statement.amounts and said.figure_count > MAX_FIGURES) or (statement.dates and len(said.dates) > MAX_FIGURES):
        return "The right figures are among too many others."
    return None


def _problems(claims: Iterable[Claim]) -> set[Claim]:
    return {SAME_PROBLEM.get(claim, claim) for claim in claims if claim in PROBLEMS}


def roundings(amount: int) -> set[Decimal]:
    """Return an amount, and if it is large, what it rounds to with three or more significant digits."""
    digits = range(3, len(str(amount))) if amount >= LEAST_ROUNDED else ()
    contexts = (Context(count, rule) for count in digits for rule in (ROUND_HALF_UP, ROUND_HALF_DOWN))
    return {Decimal(amount), *(context.create_decimal(amount) for context in contexts)}


def cites(text: str, section: str) -> bool:
    """Say whether a text in lower case cites a section, or a part of it."""
    return _is_among(section, _sections_in(text))


def _is_among(section: str, cited: Iterable[tuple[str, ...]]) -> bool:
    wanted = _parts(section.lower())
    return any(parts[: len(wanted)] == wanted for parts in cited)


def _sections_in(text: str) -> set[tuple[str, ...]]:
    """Return the sections that a sentence cites. "Section 4.2(a)" is ("4", "2", "a")."""
    listed = (number for match in _CITED.finditer(text) for number in re.split(r",|\band\b|[&/]", match[1]))
    return {parts for number in (*listed, *_BARE.findall(text)) if (parts := _parts(number))}


def _parts(section: str) -> tuple[str, ...]:
    return tuple(part.lstrip("0") or "0" for part in re.findall(r"\d+|[a-z]+", section))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())
