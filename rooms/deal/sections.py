"""Finds the number of the section in which a passage stands."""

import re
from dataclasses import dataclass

_NUMBER = re.compile(r"(\d\d?(?:\.\d\d?){0,3})(\.?)\s*(?=[A-Z(\"\u201c\[])")
_OPENS = re.compile(
    r"(?:^|\n|[.:;\]\"\u201d)]\s|\s\s|[A-Z]{3}\s|; (?:and|or) )"
    r"\s*(?:\d{1,3}\s+)?(?P<word>(?:Section|SECTION|Article|ARTICLE)\s+)?$"
)
_CITES = re.compile(
    r"(?i)\b(?:sections?|articles?|paragraphs?|clauses?|exhibit|schedule|and|or|to|no\.|of|in|under)\s+$"
)
_ANNEX = re.compile(r"IN\s+WITNESS\s+WHEREOF|In\s+[Ww]itness\s+[Ww]hereof|/s/")
_ARTICLE = re.compile(r"ARTICLE\s+[IVX\d]+|\n\s*(?:Article\s+[IVX\d]+|[IVX]+\.\s)")
LONGEST_SECTION = 8000
TITLE = 25
"""A passage may start with the title of the section above its own, as "Insurance 6.1 Each party ..." does."""


@dataclass(frozen=True)
class _Heading:
    start: int
    label: str
    number: tuple[int, ...]


class Sections:
    """The numbered headings of one contract."""

    def __init__(self, text: str) -> None:
        self._text, self._headings = text, []
        for match in _NUMBER.finditer(text):
            before = text[max(0, match.start() - 24) : match.start()]
            if not (opens := _OPENS.search(before)) or before[-1:].strip():
                continue
            is_cited = _CITES.search(before[: opens.start("word")] if opens["word"] else before)
            if (match[2] or "." in match[1] or opens["word"]) and not (
                is_cited and not re.search(r";\s+\w+\s+$", before)
            ):
                number = tuple(map(int, re.sub(r"\.0+$", "", match[1]).split(".")))
                self._headings.append(_Heading(match.start(), re.sub(r"\.0+$", "", match[1]), number))

    def number_at(self, start: int, end: int) -> str | None:
        """Return the number of the section that holds a passage, if the headings on both sides leave no doubt."""
        place = sum(heading.start <= start + TITLE for heading in self._headings) - 1
        if not 0 < place < len(self._headings) - 1:
            return None
        before, own, after = self._headings[place - 1 : place + 2]
        earlier = [heading.number for heading in self._headings[:place]]
        is_sure = (
            _follows(before.number, own.number)
            and _follows(own.number, after.number)
            and (after.start >= end or after.number[:-1] == own.number)
            and start - own.start < LONGEST_SECTION
            and not _ARTICLE.search(self._text, own.start, start)
            and "amended" not in self._text[own.start : end]  # It would have two numbers.
            and not _ANNEX.search(self._text, 0, start)
            and (
                len(own.number) > 1
                or (own.number not in earlier and not _ARTICLE.search(self._text, 0, own.start - 10))
            )
        )
        return own.label if is_sure else None


def _follows(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Tell whether a section may come next: after 4.2 come 4.2.1, 4.3, 5 and 5.1."""
    steps = [(*first[:depth], first[depth] + 1) for depth in range(len(first))]
    return second in (*steps, *((*step, 1) for step in (*steps, first)))
