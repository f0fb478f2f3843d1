"""Reads the layout of a memo: its headings, paragraphs, list items and table rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

BOLD_TITLE, PLAIN_TITLE, PARAGRAPH, NUMBERED, BULLET = 7, 8, 9, 10, 11
"""Depths below those of Markdown's six headings. An indented item is deeper by its indent."""
CELL_BREAK = "\n"

_HEADING = re.compile(r"(#{1,6})\s")
_MARKER = re.compile(r"(?:(?P<bullet>[-*+\u2022\u2013])|\(?(?:\d{1,4}|[a-z])[.)])\s+")
_BOLD_LINE = re.compile(r"(?:\d{1,4}[.)] )?(?:\*\*|__)[^*]{1,200}(?:\*\*|__):?(?: ?[(\[][^()]{0,40}[)\]])?")
_PLAIN_TITLE = re.compile(r"[^|]{0,90}[^.;:,!?|*]")
_RULE = re.compile(r"[-|:=_*+ ]{3,}")
_EMPTY_CELL = re.compile(r"[-\u2013\u2014 ]*|n/a", re.I)
_PLAIN_MARKS = str.maketrans(
    {"*": None, "`": None, "_": " ", "\u2019": "'", "\u00a0": " ", "\u2010": "-", "\u2011": "-"}
    | dict.fromkeys("\u2713\u2714\u2705", "yes")
    | dict.fromkeys("\u2717\u2718\u274c", "no")
)
_WRAPPED_CHARS = 60


@dataclass(frozen=True)
class Block:
    depth: int
    """A block belongs to the nearest earlier one of less depth."""
    text: str
    """Without markup. Each cell of a table's row is a line, which begins with its column's header."""

    @property
    def is_heading(self) -> bool:
        return self.depth < PARAGRAPH


def blocks_of(memo: str) -> Iterator[Block]:
    lines, header = [*_unwrapped(memo), ""], list[str]()
    for place, line in enumerate(lines[:-1]):
        text, following = line.strip(), lines[place + 1].strip()
        if not text or _RULE.fullmatch(text):
            header = header if text else []
        elif "|" in text and "|" in following and _RULE.fullmatch(following):
            header = _cells(text)
        elif text.count("|") > 1 or (header and "|" in text):
            cells = zip([*header, *[""] * text.count("|"), ""], _cells(text), strict=False)
            labelled = (f"{name}: {cell}" if name else cell for name, cell in cells if not _EMPTY_CELL.fullmatch(cell))
            yield Block(BULLET, CELL_BREAK.join(labelled))
        else:
            following = following or "".join(lines[place + 2 : place + 3]).strip()
            marker = _HEADING.match(text) or _MARKER.match(text)
            yield Block(_depth(line, following), _plain(text[marker.end() if marker else 0 :]))


def _depth(line: str, following: str) -> int:
    text, indent = line.strip(), len(line) - len(line.lstrip())
    if heading := _HEADING.match(text):
        return len(heading[1])
    marker, next_marker = _MARKER.match(text), _MARKER.match(following)
    if marker and marker["bullet"]:
        return BULLET + indent
    if not indent and _BOLD_LINE.fullmatch(text):
        return BOLD_TITLE
    is_in_a_list = marker and next_marker and not next_marker["bullet"]
    if not (indent or is_in_a_list) and following and _PLAIN_TITLE.fullmatch(text) and _is_title(text, bool(marker)):
        return PLAIN_TITLE
    return NUMBERED + indent if marker or indent else PARAGRAPH


def _is_title(text: str, is_numbered: bool) -> bool:
    """Tell a title from a field, such as "Section: 4.2"."""
    return is_numbered or ":" not in text or bool(re.match(r"\w+ #?\d+:", text))


def _unwrapped(memo: str) -> Iterator[str]:
    """Yield the lines, with those joined that break in the middle of a sentence."""
    held: list[str] = []
    for line in memo.expandtabs(4).splitlines():
        line = line.lstrip("> ") if line.startswith(">") else line.rstrip()
        text, last = line.lstrip(), held[-1] if held else ""
        is_open = last[-1:] not in ".:!?*" and "|" not in last and not last.startswith("#")
        is_plain = text and "|" not in text and not (_MARKER.match(text) or text.startswith(("#", "**")))
        is_field = re.match(r"[A-Z][\w ]{0,20}:", text)
        if held and not (is_open and is_plain and not is_field and (len(last) > _WRAPPED_CHARS or text[0].islower())):
            yield " ".join(held)
            held = []
        held.append(text if held else line)
    yield " ".join(held)


def _cells(row: str) -> list[str]:
    return [_plain(cell) for cell in row.strip("|").replace("<br>", ". ").split("|")]


def _plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN_MARKS).split())
