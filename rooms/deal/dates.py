"""Finds the dates and years in a contract's text."""

import calendar
import contextlib
import datetime
import re
from collections.abc import Iterator

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?<!\d)(?P<day>\d\d?)[\s_]*(?:s\s?t|n\s?d|r\s?d|t\s?h)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = r"(?P<year>(?:19|20)?\d\d)"
_DATES = [
    re.compile(form + r"(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_MONTH}[\s_]*{_DAY}[\s_,.-]*{_YEAR}",
        rf"{_DAY}[\s_)]*(?:day\s+)?(?:of[\s_]+)?{_MONTH}[\s_,-]*(?:of\s+)?{_YEAR}",
        rf"{_DAY}[-/]{_MONTH}[-/]{_ANY_YEAR}",
        rf"(?<![\d/])(?P<month>\d\d?) ?/ ?(?P<day>\d\d?) ?/ ?{_ANY_YEAR}(?!/\d)",
        rf"(?<![\d.-])(?P<month>\d\d?)-(?P<day>\d\d?)-{_ANY_YEAR}(?!-\d)",
        rf"(?<![\d.])(?P<month>\d\d?)\.(?P<day>\d\d?)\.{_YEAR}",
        rf"(?<![\d-]){_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    )
]
_HINT = re.compile(r"(?:19|20)\d\d|[/-] ?\d\d(?!\d)")
"""Every date has one of these, and they are far quicker to find."""
_LONE_YEAR = re.compile(
    r"(?:19|20)\d(?:\d(?!\d)|_+)|(?<=FY)\d\d\b|(?<=FY )\d\d\b|(?<= ['\u2019])\d\d\b"
    r"|(?<=\b(?:19|20)\d\d[/-])\d\d(?![\w/-])"
)
_AFTER_MONTH = re.compile(rf"{_MONTH}[\s_,\[\]*]*(?:of\s+)?$", re.IGNORECASE)
_NO_YEAR_BEFORE = re.compile(
    r"(?:\b(?:act|code|law|rules?|regulations?|convention|ordinance|order|directive|incoterms\W?|amendments)"
    r"[\s,(]+(?:of\s+(?:the\s+)?)?|S\.C\.\s+"
    r"|\b(?:suite|ste|box|room|unit|no|number|sections?|form|iso|windows|server|office|ext|usd|rmb)"
    r"[\s.:]*|[$€£#§]\s*|\d[.,:/]?|(?<!\d)\d{3}[-. )]+|(?<!FY)(?<!\dQ)(?<!year)(?<=[a-z])-?"
    r"|\((?:EU|EC)\)\s*(?:\d+/)?)$",
    re.IGNORECASE,
)
_NO_YEAR_AFTER = re.compile(
    r"[.,]\d|/(?!\d\d\b(?!/))\d|/\d\d/|-(?!(?:19|20)\d\d\b)\d{3}|%"
    r"|\s+(?:(?:[\w.]+\s+){0,3}?(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Drive|Dr|Way|Lane|Parkway|Pkwy"
    r"|Plaza|Place|Highway|Circle|Court|Cove|Broadway|STREET|AVENUE|ROAD|DRIVE|BLVD)|Act|(?i:units|shares|hours|square|copies"
    r"|pounds|tons|dollars|pieces|kg|mg|complian\w+))\b"
)
YEARS_BEFORE, YEARS_AFTER = 10, 30
"""How far from its signing a number that stands alone is taken for a year of the contract's life."""


def years_later(day: datetime.date, years: int) -> datetime.date:
    """Return the same day in another year. February 29 becomes February 28 where it must."""
    year = day.year + years
    return day.replace(year=year, day=min(day.day, calendar.monthrange(year, day.month)[1]))


def dates_in(text: str) -> Iterator[tuple[re.Match[str], list[datetime.date]]]:
    """Yield each whole date, with the days that it may mean: 3/4/21 is in March or in April."""
    seen = set()
    for hint in _HINT.finditer(text):
        for form in _DATES:
            for match in form.finditer(text, max(0, hint.start() - 120), hint.end() + 12):
                year = match.start("year")
                if hint.start() <= year < hint.end() and year not in seen and (days := _readings(match)):
                    seen.add(year)
                    yield match, days


def _readings(match: re.Match[str]) -> list[datetime.date]:
    year, month, day = int(match["year"]), match["month"], int(match["day"])
    year += 0 if year > 99 else 1900 if year >= 70 else 2000
    orders = (
        [(int(month), day), (day, int(month))] if month.isdigit() else [(_MONTHS.index(month[:3].lower()) + 1, day)]
    )
    days = []
    for order in orders:
        with contextlib.suppress(ValueError):
            days.append(datetime.date(year, *order))
    return days


def states_date(text: str, day: datetime.date) -> bool:
    return any(day in days for _, days in dates_in(text))


def lone_years(text: str, signed: datetime.date) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each number that is a year of the contract's life, and not a statute's, an address or an amount."""
    for match in _LONE_YEAR.finditer(text):
        before = text[max(0, match.start() - 30) : match.start()]
        if "_" in match[0]:  # A blank, as in "200_".
            if not before[-1:].isdigit():
                yield match, signed.year
            continue
        year = int(match[0])
        year += 0 if year > 99 else 1900 if year >= 70 else 2000
        is_near = -YEARS_BEFORE <= year - signed.year <= YEARS_AFTER
        is_other = _NO_YEAR_BEFORE.search(re.sub(rf"\b(?:\d\d?/|{year - 1}[/-])$", "", before)) or _NO_YEAR_AFTER.match(
            text, match.end()
        )
        if len(match[0]) == 2 and before[-1] in "/-" and before[-5:-1] != str(year - 1):  # No season, as 2018/19 is.
            continue
        if is_near and (_AFTER_MONTH.search(before) or not is_other):
            yield match, year
