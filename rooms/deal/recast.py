"""Recasts a real contract as one between invented companies, in other years."""

import datetime
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rootstill.rooms.deal.dates import dates_in, lone_years, years_later
from rootstill.rooms.deal.mentions import Mention, PartyNames, is_role
from rootstill.rooms.deal.names import Company
from rootstill.rooms.deal.terms import Contract, Party

__all__ = ["recast", "years_later"]
_ENTITIES = {"LLC": "limited liability company", "Ltd.": "limited company"}
_ENTITY = re.compile(
    r"[\s,]*(?:\([^()]{0,60}\)[\s,]*)?(?:an?\s+(?:[A-Z]\w+\s+){1,3}|a\s+)"
    r"(corporation|limited\s+liability\s+company|limited\s+partnership)"
)
_CITED_LAW = re.compile(r"\b(?:Council|Parliament|Act|Convention|Directive|Regulation)\b[^.;]{0,14}\bof\s+$")


@dataclass(frozen=True)
class _Name:
    party: int
    is_legal: bool
    case: Literal["upper", "lower", "title"]


@dataclass(frozen=True)
class _DatePart:
    day: datetime.date
    format: str


@dataclass(frozen=True)
class _Entity:
    """What kind of company a party is said to be, which must suit its new name."""

    party: int


Blank = _Name | _DatePart | _Entity
Span = tuple[int, int, Blank]
Form = tuple[str | Blank, ...]
"""A text with blanks for its names and dates."""


def recast(contract: Contract, companies: tuple[Company, Company], years: int) -> Contract:
    """Return the contract with `companies` as its parties, and its dates moved by `years`."""
    blanks, title, text, passages = _forms(contract)
    values = {blank: _value(blank, companies, years) for blank in blanks}

    def filled(form: Form) -> str:
        return "".join([part if isinstance(part, str) else values[part] for part in form])

    parties = tuple(
        Party(name=company.name, aliases=(company.short, *filter(is_role, party.aliases)))
        for party, company in zip(contract.parties, companies, strict=True)
    )
    terms = zip(contract.terms, passages, strict=True)
    return contract.model_copy(
        update={
            "title": filled(title),
            "text": filled(text),
            "parties": parties,
            "signed": years_later(contract.signed, years),
            "ends": contract.ends and years_later(contract.ends, years),
            "terms": tuple(term.model_copy(update={"passage": filled(form)}) for term, form in terms),
        }
    )


def _value(blank: Blank, companies: tuple[Company, Company], years: int) -> str:
    if isinstance(blank, _DatePart):
        return format(years_later(blank.day, years), blank.format)
    if isinstance(blank, _Entity):
        return _ENTITIES.get(companies[blank.party].form.strip(), "corporation")
    name = companies[blank.party].name if blank.is_legal else companies[blank.party].short
    return {"upper": name.upper(), "lower": name.lower(), "title": name}[blank.case]


@functools.lru_cache(maxsize=4096)
def _forms(contract: Contract) -> tuple[set[Blank], Form, Form, list[Form]]:
    """Search a contract once. Return its blanks, and the forms of its title, its text and its terms' passages."""
    text, names = contract.text, PartyNames(contract.text, contract.parties)
    spans, in_title = (_spans(it, names, contract.signed) for it in (text, contract.title))
    starts = ((text.index(term.passage), len(term.passage)) for term in contract.terms)
    return (
        {blank for *_, blank in (*spans, *in_title)},
        _form(contract.title, in_title, 0, len(contract.title)),
        _form(text, spans, 0, len(text)),
        [_form(text, spans, start, start + size) for start, size in starts],
    )


def _form(text: str, spans: Sequence[Span], start: int, end: int) -> Form:
    """Return the form of a part of the text. A name that the part cuts through is taken whole."""
    parts: list[str | Blank] = []
    for low, high, blank in spans:
        if high > start and low < end:
            parts += text[start:low], blank
            start = high
    return *parts, text[start:end]


def _spans(text: str, names: PartyNames, signed: datetime.date) -> list[Span]:
    spans: list[Span] = []
    found = itertools.chain(_name_spans(text, names), _date_spans(text, signed))
    for span in sorted(found, key=lambda span: span[0]):
        if not spans or span[0] >= spans[-1][1]:
            spans.append(span)
    return spans


def _name_spans(text: str, names: PartyNames) -> Iterator[Span]:
    joined: list[Mention] = []
    for it in names.mentions(text):
        last = joined[-1] if joined else None
        if last and last.party == it.party and not last.is_legal_name and text[last.end : it.start] in ("", " ", "-"):
            joined[-1] = Mention(last.start, it.end, it.party, it.is_legal_name)
        else:
            joined.append(it)
    for it in joined:
        found, around = text[it.start : it.end], text[max(0, it.start - 12) : it.end + 12]
        is_acronym = len(found) <= 4 and not around.isupper()
        case: Literal["upper", "lower", "title"] = "title"
        if found.isupper() and not is_acronym:
            case = "upper"
        elif found.islower() and re.search(r"[@/]|www|\.(?:com|net|org)", around):
            case = "lower"
        yield it.start, it.end, _Name(it.party, it.is_legal_name, case)
        if it.is_legal_name and (entity := _ENTITY.match(text, it.end)):
            yield *entity.span(1), _Entity(it.party)


def _date_spans(text: str, signed: datetime.date) -> Iterator[Span]:
    def year(span: tuple[int, int], number: int) -> Span:
        return *span, _DatePart(datetime.date(number, 1, 1), "%y" if span[1] - span[0] == 2 else "%Y")

    dated = set()
    for match, (day, *_) in dates_in(text):
        dated.add(match.start("year"))
        if not _CITED_LAW.search(text, max(0, match.start() - 40), match.start()):
            yield year(match.span("year"), day.year)
            if (day.month, day.day) == (2, 29):
                yield *match.span("day" if match["day"] == "29" else "month"), _DatePart(day, "%d")
    yield from (year(match.span(), number) for match, number in lone_years(text, signed) if match.start() not in dated)
