"""The figures in a text, each in a form that is the same however it is spelled."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from rootstill.grading.figures import DATES, MONTH_OF_YEAR, NUMBER, SCALES, SPELLED, amount_of, date_of, spelled_amount

_UNIT = re.compile(
    r"\)?[ -]?(?:\([^()\n]{1,30}\) ?)?(?:(?P<percent>%|per ?cent|pct\b)|(?P<points>bps\b|basis point)|"
    r"(?:(?:business|calendar|working|consecutive|full|additional)[ -])?(?P<period>hour|day|week|month|mo|year|yr)s?\b)"
)
_PERIODS = {"week": (7, "day"), "mo": (1, "month"), "year": (12, "month"), "yr": (12, "month")}
_CURRENCY = r"[$€£¥₹]|\b(?:usd|eur|gbp|chf|jpy|cad|aud|cny|rmb|inr|sek|nok|dkk|sgd|hkd)"
_CURRENCY_BEFORE = re.compile(rf"(?:\b[a-z]{{1,2}}(?=\$))?(?:{_CURRENCY})\s?\(?[-\u2212]?$")
_CURRENCY_AFTER = re.compile(rf" ?(?:(?:{_CURRENCY})(?! ?\d)|(?:u\.?s\.? )?dollars?|euros?|pounds?|yen)(?![a-z])")
_RANGE = re.compile(r" ?(?:[-\u2013\u2014]|to|and) ?[$€£¥]?(?=\d)")
_QUALIFIER = re.compile("|".join(after.pattern for after in (_UNIT, _CURRENCY_AFTER, _RANGE)))
_DATE_SIGN = re.compile(r"[-/.]\d\d?[-/.]\d|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec")
_TABLE_SCALES = {10**3: ("in thousands", "'000", "$000", "€000", "£000", "(000"), 10**6: ("in millions", "$m)", "€m)")}
_REFERENCE = re.compile(
    r"(?:\b(?:section|clause|article|paragraph|schedule|exhibit|page|row|rule|form|iso|pp?\.)s?|§) ?"
    r"(?:[\d.]+(?:,| and| or) )*$"
)
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fifth": 5, "tenth": 10, "fifteenth": 15, "thirtieth": 30}
_RESPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r" and one[ -]half", " and a half"),
    (r"\.(?<![\w.)]\.)(?=\d)", "0."),
    (r"½(?<=\d½)|[ -](?<=\d.)(?:1/2(?![\d/])|½)", ".5"),
    (r",(?<=\d,)(\d\d),((?:\d\d,)*\d{3})\b", lambda indian: indian[0].replace(",", "")),
    (rf" ({'|'.join(_ORDINALS)})(?= day of)", lambda ordinal: f" {_ORDINALS[ordinal[1]]}"),
]
"""Spellings that the patterns for numbers and dates do not know: `$.50`, `2 1/2`, `12,50,000` and `first day of`."""
_HALF = re.compile(" and a half")
_YEARS = range(1900, 2101)
_NEAR_WORDS = 5
SMALL = 1000
"""A room has most numbers below this, if only as a clause's. So a small sum is found only as a sum, or in a table."""


class Figure(NamedTuple):
    start: int
    spelling: str
    readings: frozenset[str]
    """What it may mean, such as `2400000`, `¤12`, `15%`, `90 day` or `2027-03-04`."""


class _Number(NamedTuple):
    """A number with what stands around it. `start` and `end` take in its currency and unit."""

    start: int
    end: int
    values: set[Decimal]
    unit: re.Match[str] | None
    is_money: bool
    match: re.Match[str]

    def readings(self) -> set[str]:
        return {
            "¤" * (self.is_money and not self.unit and value < SMALL) + _reading(value, self.unit)
            for value in self.values
        }


def figures_claimed(memo: str) -> list[Figure]:
    """Find a memo's dates, sums, percentages, periods and large numbers. Years and small counts are left out."""
    memo = _respelled(memo.replace("**", ""))
    text = memo.replace("\u0130", "i").lower()  # No other letter grows in lower case.
    spans: dict[tuple[int, int], set[str]] = defaultdict(set)
    for match, day in _dates(text):
        is_count = len(match["year"]) == 2 and _UNIT.match(text, match.end())  # March 31, 60% was unpaid.
        if not (is_count or _is_reference(text, match.start()) or _is_clause_number(match[0])):
            spans[match.span()].add(day)
    in_dates = {position for span in spans for position in range(*span)}
    spans |= {match.span(): {month} for match, month in _months(text) if match.start() not in in_dates}
    in_dates = {position for span in spans for position in range(*span)}
    for number in _numbers(text, _may_be_claim):
        if number.match.start() not in in_dates and _is_claim(number, text):
            if number.match.groupdict().get("group") == " " and (number.is_money or not number.unit):
                number = number._replace(values={amount_of(number.match)})  # Only `item 5 100 days` is two numbers.
            spans[number.start, number.end] = number.readings()
    return sorted(Figure(start, memo[start:end], frozenset(readings)) for (start, end), readings in spans.items())


def _may_be_claim(number: re.Match[str]) -> bool:
    """Say quickly whether a number is more than a small one that stands alone, as most do."""
    text, (start, end) = number.string, number.span()
    if len(number["whole"]) > 3 or number["scale"] or _QUALIFIER.match(text, end):
        return True
    return bool(_CURRENCY_BEFORE.search(text, max(0, start - 7), start))


def _is_claim(number: _Number, text: str) -> bool:
    digits = number.match[0]
    if number.is_money:
        return True
    if digits.isdigit() and int(digits) in _YEARS:
        return False
    is_name = _is_reference(text, number.start) or re.fullmatch(r"\d+b|401k", digits)
    return bool(number.unit) or (max(number.values) >= SMALL and not is_name)


def _is_reference(text: str, start: int) -> bool:
    return bool(_REFERENCE.search(text, max(0, start - 40), start))


def _is_clause_number(date: str) -> bool:
    """Say whether what looks like a date is more likely a clause's number, such as 4.2.10."""
    return bool(re.fullmatch(r"\d\.\d+\.\d\d|\d\d\.\d\.\d\d", date))


def figures_held(text: str, is_csv: bool = False) -> set[str]:
    """Return every reading of every figure in a document.

    A number in a table may have its unit or scale in a heading. So there it also counts as a sum, a percentage and a
    period, and in thousands or millions if the document speaks of those.
    """
    text = text.lower().replace("\t", " | ")
    scales = [scale for scale, headings in _TABLE_SCALES.items() if any(heading in text for heading in headings)]
    text = _respelled(_around_figures(f"{text}\n{re.sub('[,;]', ' | ', text)}" if is_csv else text))
    held = {reading for _, day in _dates(text) for reading in (day, day[:7])} | {month for _, month in _months(text)}
    for number in _numbers(text):
        held |= number.readings()
        is_cell = "|" in text[max(0, number.start - 3) : number.end + 3]
        for value in () if number.unit else number.values:
            plain = _plain(value)
            held.update(_plain(value * scale) for scale in (1, *scales))
            if value < SMALL and is_cell:
                held.update((f"¤{plain}", f"{plain}%", f"{plain} day", f"{plain} month", f"{_plain(value * 12)} month"))
            if value < 1:
                held.add(f"{_plain(value * 100)}%")
    return held


def _around_figures(text: str) -> str:
    """Keep only the words near a number, joined by single spaces. The patterns would be slow on all the prose."""
    words = text.split()
    numeric = set(filter(_is_numeric, set(words)))
    pieces, end = [], 0
    for position in itertools.compress(itertools.count(), map(numeric.__contains__, words)):
        start = max(end, position - _NEAR_WORDS)
        pieces += ["~"] * (start > end) + words[start : (end := position + _NEAR_WORDS + 1)]
    return " ".join(pieces)


@functools.lru_cache(maxsize=200_000)
def _is_numeric(word: str) -> bool:
    return bool(re.search(r"\d", word) or SPELLED.search(word))


def _respelled(text: str) -> str:
    text = text.replace("\u00a0", " ").replace("\u202f", " ")
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


def _dates(text: str) -> Iterator[tuple[re.Match[str], str]]:
    for pattern in DATES if _DATE_SIGN.search(text) else ():  # One quick search spares five slow ones.
        yield from ((match, day.isoformat()) for match in pattern.finditer(text) if (day := date_of(match)))


def _months(text: str) -> Iterator[tuple[re.Match[str], str]]:
    return ((match, day.isoformat()[:7]) for match in MONTH_OF_YEAR.finditer(text) if (day := date_of(match)))


def _numbers(text: str, is_wanted: Callable[[re.Match[str]], bool] = bool) -> Iterator[_Number]:
    """Yield each number with its possible values: 1.250 may have a point or a group, and 5 100 may be two numbers."""
    for match in filter(is_wanted, NUMBER.finditer(text)):
        values = {amount_of(match)}
        if match["group"] == " ":
            values.update(amount_of(part) for part in NUMBER.finditer(match[0].replace(" ", "  ")))
        elif match["group"] == "." and match["whole"].count(".") == 1 and not match["scale"]:
            values.add(Decimal(match["whole"]))
        yield _in_context(text, match, match.end(), values)
    for match in SPELLED.finditer(text):
        if value := Decimal(spelled_amount(match[0])):
            half = _HALF.match(text, match.end())
            yield _in_context(text, match, (half or match).end(), {value + Decimal("0.5") if half else value})


def _in_context(text: str, match: re.Match[str], end: int, values: set[Decimal]) -> _Number:
    before = _CURRENCY_BEFORE.search(text, max(0, match.start() - 7), match.start())
    unit, after = _UNIT.match(text, end), _CURRENCY_AFTER.match(text, end)
    if (joint := _RANGE.match(text, end)) and (upper := NUMBER.match(text, joint.end())):  # $2-3 million, 5-10%
        values = values | {value * SCALES.get(upper["scale"], 1) for value in values}
        if not before and not _is_reference(text, match.start()) and min(values) < amount_of(upper):
            unit = _UNIT.match(text, upper.end())
    return _Number(
        (before or match).start(),
        last.end() if (last := unit or after) else end,
        values,
        unit,
        bool(before or after),
        match,
    )


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _reading(value: Decimal, unit: re.Match[str] | None) -> str:
    if not unit:
        return _plain(value)
    if period := unit["period"]:
        factor, period = _PERIODS.get(period, (1, period))
        return f"{_plain(value * factor)} {period}"
    return f"{_plain(value / 100 if unit['points'] else value)}%"
