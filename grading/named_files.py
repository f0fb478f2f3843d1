"""Finds the files that a memo names, and says which of them a room has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rootstill.grading.citations import WORD
from rootstill.rooms.readers.formats import EXTENSIONS

LONGEST_PATH = 300
_EXTENSION = re.compile(
    rf"\.(?<=[^\s*.`\"'(/]\.)(?:{'|'.join(name[1:] for name in EXTENSIONS)})(?![^\W_]|\.\w|/)", re.I
)
_OPENERS = {"`": "`", '"': '"', "”": "“"}
_UNQUOTED_NAME = re.compile(
    r"(?:(?:[A-Z\d][^\s,;:.()*|]*|[-&]|(?<=[a-z] )and(?= Restated)) ){0,6}[^\s(\[<*`\"“|][^\s\[<*`\"“|]*$"
)
_QUALIFIER = re.compile(r"(?:Amended|Restated|Revised|Supplemental|Master|Draft|Final|First|Second|Third|Side|New) ")
"""Words that make a real file's name that of another document."""
_ROOM_WORDS = {"documents", "room", "dataroom", "context"}


class NamedFile(NamedTuple):
    start: int
    end: int
    exists: bool


def _words(text: str) -> list[tuple[str, int]]:
    """Return each word without case or accents, and where it starts."""
    return [
        (re.sub(r"\W", "", unicodedata.normalize("NFKD", word[0])).casefold(), word.start())
        for word in WORD.finditer(text)
    ]


class FileNames:
    def __init__(self, paths: Iterable[str]) -> None:
        self._folders: dict[tuple[str, ...], set[str]] = defaultdict(set)
        """The last word of each folder above the files of one name."""
        for path in paths:
            *folders, name = (_words(part) for part in re.split("/| > ", unicodedata.normalize("NFC", path)))
            self._folders[tuple(word for word, _ in name)].update(folder[-1][0] for folder in folders if folder)
        self._lengths = sorted({len(name) for name in self._folders if name}, reverse=True)

    def named_in(self, memo: str) -> Iterator[NamedFile]:
        for extension in _EXTENSION.finditer(memo):
            offset, end = max(0, extension.start() - LONGEST_PATH), extension.end()
            text = memo[offset:end]
            line = text.rpartition("\n")[2]
            opener = _OPENERS.get(memo[end : end + 1])
            is_quoted = bool(opener and opener in line)
            if opener and is_quoted:
                text = line.rpartition(opener)[2]
            if (start := self._start_of_real_name(text, is_quoted)) is not None:
                yield NamedFile(end - len(text) + start, end, True)
            elif is_quoted:
                yield NamedFile(end - len(text), end, False)
            elif name := _UNQUOTED_NAME.search(line):
                yield NamedFile(end - len(name[0]), end, False)

    def _start_of_real_name(self, text: str, is_quoted: bool) -> int | None:
        """Return where a real file's name starts, if `text` ends in one that is not part of a longer name."""
        words = _words(text)
        for length in self._lengths:
            if len(words) < length or (name := tuple(word for word, _ in words[-length:])) not in self._folders:
                continue
            start = words[-length][1]
            if len(words) == length:
                return start
            word_before, before_at = words[-length - 1]
            gap = re.sub(r"\\(?=[_-])", "", text[before_at:start])
            if re.search(r"\w\W?[/\\]$|\w / $", gap):
                return start if word_before in self._folders[name] | _ROOM_WORDS else None
            is_longer = re.fullmatch(r"\w+[_.-]", gap) or (is_quoted and re.fullmatch(r"\w+[ -]+", gap))
            return None if is_longer or _QUALIFIER.fullmatch(gap) else start
        return None
