"""Checks the files, quotations and figures of a memo against its room. No model is called."""

import functools
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from rootstill.core.records import Grounding, Rollout, Trajectory, Unfound
from rootstill.core.rollout_table import Column
from rootstill.core.run_folder import RunFolder
from rootstill.grading.named_files import FileNames
from rootstill.grading.quantities import figures_claimed
from rootstill.grading.room_index import RoomIndex, letters_of
from rootstill.rooms.store import Store, open_store

MIN_QUOTED_WORDS = 3
"""Fewer words between quotation marks are mostly a defined term, or irony."""
DISTINCT_NAME = 10
"""A shorter end of a file's name, such as `7.docx`, may stand in the room by chance."""
_OWN_NAME = re.compile(r"(?:memo|report)\.md$", re.I)
_ABSENT = (
    r"missing|absent|(?:not|never|n['\u2019]t) (?:been )?"
    r"(?:in the|provided|supplied|included|found|present|exist|available)"
)
_MISSING_BEFORE = re.compile(
    rf"\b(?:{_ABSENT}|no|lacks?|request|obtain|ask|e\.g\.,?|(?:not|never) (?:find|locate|contain|include)"
    r"|(?:should|must|to|please) (?:provide|supply|upload|send|prepare|create)|saved(?: \w+){0,3} (?:as|to|in))(?!\w)"
    r"[\s:*`\"“]*(?:(?!(?:in|under|per|see|within) )[\w-]+ ){0,3}[*`\"“]*$",
    re.I,
)
_MISSING_AFTER = re.compile(rf"[^.;\n]{{0,30}}(?:{_ABSENT})\b(?! (?:an?|the|any|its)\b)", re.I)
_NEXT_IN_SERIES = re.compile(r"[*`\"”]*(?:,|,? (?:and|or|nor)) [*`\"“]*")
_LIST_OF_MISSING = re.compile(
    rf"^(?=.{{0,120}}$)(?:(?=.*(?:{_ABSENT}|outstanding))(?=.*(?:document|file|item|information)|\W*(?:{_ABSENT})\W*$)"
    r"|(?=.*\brequest))(?:#.*|.*(?::|\*\*) *)\n+(?:(?: *(?:[-*+•]|\d+[.)]) |\|).*\n*)+",
    re.I | re.M,
)
"""A heading or a lead-in such as "Documents to request:", with its list or table."""
_WEB_ADDRESS = re.compile(r"https?://|\bwww\.")
_INSIDE = r"(?:(?!\n\n)[^{}]){{1,2000}}?"
_QUOTATION = re.compile(
    "|".join(
        [
            rf'(?<![^\W_])"(?=\S)({_INSIDE.format(chr(34))})(?<=\S)"',
            rf"[“„]({_INSIDE.format('“„')})[”“]",
            rf"«({_INSIDE.format('«')})»",
            r"(?<![^\s(\[*_])['\u2018](?=[^\s\d])((?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w)){1,2000})['\u2019](?!\w)",
        ]
    )
)
_BLOCK_QUOTATION = re.compile(r"(?:^ *(?:[-*] +)?>.*\n?)+", re.M)
_OMISSION = re.compile(r"\[[^\[\]:]{0,200}\]|\.(?: ?\.){2,}|…|\((?:emphasis added|sic)\)")
_LINK_TARGET = re.compile(r"\]\((\S+)")
_FILE = "\ue000"
_LABEL = re.compile(r"\*\*[^*]*\d[^*]*\*\*:?|(?:Section|Clause|Article|§) ?[\d.]+\w?:")
_SOURCE_LINE = re.compile(r"(?m)^ *[*_]*(?:[\u2013\u2014]|--|Source:).*")
_SOURCE = re.compile(r"\([^()]*\)[.*_ ]*$| [\u2013\u2014] [^\u2013\u2014]{1,80}$")


@functools.lru_cache(maxsize=4)
def _file_names(store: Store) -> FileNames:
    return FileNames([*store.documents, *store.unreadable])


def check_memo(memo: str, store: Store, brief: str = "") -> Grounding:
    """Look up each different file, quotation and figure. One that is in the root's `brief` counts as found."""
    memo, index = _normalised(memo), RoomIndex(store, brief)
    found: dict[Unfound, bool] = {}
    without_files = list(memo)
    for start, end, exists in _file_names(store).named_in(memo):
        name = memo[start:end]
        if exists or not _is_own(memo, start, name, brief):
            found[Unfound(kind="file", text=name)] = exists or _is_attachment(name, index)
        without_files[start:end] = _FILE * (end - start)
    text = "".join(without_files)
    for quotation in dict.fromkeys(_quotations(text)):
        if _FILE not in quotation and len(quotation.split()) >= MIN_QUOTED_WORDS:
            found[Unfound(kind="quotation", text=quotation)] = index.has_passage(_OMISSION.split(quotation))
    figures = {figure.readings: figure.spelling for figure in reversed(figures_claimed(text))}
    for readings, spelling in reversed(figures.items()):
        found[Unfound(kind="figure", text=spelling)] = index.has_figure(readings)
    return Grounding(checked=len(found), unfound=tuple(claim for claim, is_found in found.items() if not is_found))


def count_files(memo: str, store: Store, brief: str) -> tuple[int, int]:
    """Count the different files that a memo cites, and the invented ones among them.

    A name is not invented if the room's text mentions it, or the memo says that the file is missing or asks for it.
    """
    memo, index = _normalised(memo), RoomIndex(store)
    real, unknown, excused = set[bytes](), dict[bytes, str](), set[bytes]()
    in_lists, series_end = bytearray(len(memo)), -1
    for block in _LIST_OF_MISSING.finditer(memo):
        in_lists[block.start() : block.end()] = b"1" * len(block[0])
    for start, end, exists in _file_names(store).named_in(memo):
        key = letters_of(name := memo[start:end])
        if exists:
            real.add(key)
            continue
        unknown[key] = name
        before, after = memo[max(0, start - 80) : start], memo[end : end + 80]
        goes_on = series_end >= 0 and _NEXT_IN_SERIES.fullmatch(memo, series_end, start)
        if goes_on or in_lists[start] or _MISSING_BEFORE.search(before) or _MISSING_AFTER.match(after):
            excused.add(key)
            series_end = end
        elif _is_own(memo, start, name, brief) or _OWN_NAME.search(name) or _WEB_ADDRESS.search(name):
            excused.add(key)
    invented = sum(not _is_mentioned(name, index) for key, name in unknown.items() if key not in excused)
    return len(real) + invented, invented


def without_extracts(memo: str, store: Store, longest: int) -> list[str]:
    """Return the pieces of a memo's lines between its real file names and quotations of up to `longest` characters."""
    characters = list(memo)
    for start, end, exists in _file_names(store).named_in(memo):
        characters[start:end] = _FILE * (end - start) if exists else characters[start:end]
    text = "".join(characters)
    for marked in (_BLOCK_QUOTATION, _QUOTATION):
        text = marked.sub(lambda match: _FILE if len(match[0]) <= longest else match[0], text)
    return [piece for piece in re.split(f"[{_FILE}\n]+", text) if letters_of(piece)]


def _normalised(memo: str) -> str:
    return unicodedata.normalize("NFC", _LINK_TARGET.sub(lambda target: f"] ({unquote(target[1])}", memo))


def _is_own(memo: str, start: int, name: str, brief: str) -> bool:
    """Say whether a name is that of a file which the root was told about, or is writing."""
    return name.casefold() in brief.casefold() or memo.endswith("# File: ", 0, start)


def _is_mentioned(name: str, index: RoomIndex) -> bool:
    """Say whether the room's text has a name. Its first words may be the memo's own, as in "See Lease 7.docx"."""
    words = name.split()
    tails = [" ".join(words[first:]) for first in range(len(words))]
    tails[1:] = [tail for tail in tails[1:] if len(tail) >= DISTINCT_NAME]
    return any(index.has_passage(_OMISSION.split(tail)) for tail in tails)


def _is_attachment(name: str, index: RoomIndex) -> bool:
    """Say whether a name, perhaps without its first words, is that of a file inside a mail or archive."""
    words: Sequence[str] = name.split()
    return any(index.has_passage([f"attachment {' '.join(words[first:])}"]) for first in range(len(words)))


def _quotations(memo: str) -> Iterator[str]:
    for match in _QUOTATION.finditer(memo) if any(mark in memo for mark in "\"“„«'\u2018") else ():
        yield " ".join(re.sub(r"\n *>", " ", match[match.lastindex or 0]).split())
    for block in _BLOCK_QUOTATION.findall(memo):
        for paragraph in _SOURCE_LINE.sub("", re.sub(r"(?m)^ *(?:[-*] +)?>[ >]*", "", block)).split("\n\n"):
            text = " ".join(paragraph.split())
            text = text[label.end() :].lstrip() if (label := _LABEL.match(text)) else text
            # It may be a call-out, or a quotation that has its own marks.
            if not re.match(r'\*\*|\[!|[*_]?["“]|[^"“]{0,80}: [*_]?["“]', text):
                yield _without_source(text)


def _without_source(quotation: str) -> str:
    """Cut a block quotation before the file or clause that it cites."""
    if quotation.startswith(_FILE):
        return quotation.lstrip(f"{_FILE}: ")
    if _FILE in quotation:
        before = quotation.partition(_FILE)[0]
        cut = max(before.rfind(mark) for mark in (". ", ", ", "(", "[", "\u2013", "\u2014", "--"))
        return (before[:cut] if cut > 0 else before).rstrip(". ")
    return _SOURCE.sub("", quotation).strip()


_CHECKED: Column[tuple[float | None]] = Column("grounded", json.dumps, lambda text: (json.loads(text)[0],))


@functools.lru_cache(maxsize=1)
def trajectory_of(run: RunFolder, rollout: Rollout) -> Trajectory:
    """Read a trajectory once for all that is worked out from it in a row."""
    return run.trajectory(rollout.id)


def share_grounded(run: RunFolder, rollout: Rollout) -> float | None:
    """Return the share of a memo's claims that stand in its room, or None if it makes none."""

    def check() -> tuple[float | None]:
        store, brief = open_store(run.store / rollout.store), trajectory_of(run, rollout).brief
        return (check_memo(run.memo(rollout.id), store, brief).share_found,)

    return run.derived(_CHECKED, rollout, check)[0]
