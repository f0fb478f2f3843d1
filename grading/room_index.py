"""What a room holds, in a form in which a memo's quotations and figures are quickly looked up."""

import functools
import mmap
import os
import re
import shutil
import subprocess
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

from rootstill.core.cache import cache_folder, mark_used
from rootstill.core.files import staged
from rootstill.core.privacy import mask_of, restrict
from rootstill.core.progress import note
from rootstill.grading.quantities import figures_held
from rootstill.rooms.store import Store

VERSION = 1
CHARS_PER_PROCESS = 4_000_000
MAX_OMISSION = 5000
"""The most letters that an ellipsis in a quotation may stand for."""
SAMPLED_PASSAGES, PASSAGE_LETTERS = 24, 64
_MARK = re.compile(r"\[(?:(?:page|footnote|endnote|comment) \w+\]|merged\]|(?:inserted|hidden): )|\^\(\w{1,3}\)")
_REMOVED = re.compile(r"\[(?:deleted|struck): ([^\]]{0,2000})\]")
_DECIMAL_POINT = re.compile(rb"\.(?<=\d\.)(?=\d)")
_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())


def letters_of(text: str) -> bytes:
    """Reduce text to its letters and digits, so that case, accents, spacing and the readers' marks do not count."""
    text = _MARK.sub("", _REMOVED.sub("", text))
    if not text.isascii():
        text = re.sub(r"[^\w\x00-\x7f]+", "", unicodedata.normalize("NFKD", text))
    return _DECIMAL_POINT.sub(b"P", text.casefold().encode(errors="ignore")).translate(None, _ASCII_PUNCTUATION)


class RoomIndex:
    """Two files in the cache, made once for a room: each document's letters on a line, and each figure on a line."""

    def __init__(self, store: Store, brief: str = "") -> None:
        """Open or make the index. What the root was told in its `brief` counts as part of the room."""
        self._store, self._brief_letters, self._brief_figures = store, letters_of(brief), figures_held(brief)

    @functools.cached_property
    def _folder(self) -> Path:
        return cache_folder("index") / f"{self._store.digest}-{VERSION}"

    def has_figure(self, readings: Iterable[str]) -> bool:
        with self._open("figures") as figures:
            return any(
                reading in self._brief_figures or figures.find(f"\n{reading}\n".encode(), 0) >= 0
                for reading in readings
            )

    def has_passage(self, pieces: Sequence[str]) -> bool:
        """Say whether these pieces follow each other in one document."""
        wanted = [letters for piece in pieces if (letters := letters_of(piece))]
        with self._open("letters") as room:
            return not wanted or _holds(self._brief_letters, wanted) or _holds(room, wanted)

    def share_of(self, text: str) -> float:
        """Return the share of a text's evenly spaced passages that stand in the room."""
        letters = letters_of(text)
        if not (count := min(SAMPLED_PASSAGES, len(letters) // PASSAGE_LETTERS)):
            return 0.0
        with self._open("letters") as room:
            starts = (number * len(letters) // count for number in range(count))
            return sum(room.find(letters[start : start + PASSAGE_LETTERS], 0) >= 0 for start in starts) / count

    def _open(self, name: str) -> mmap.mmap:
        if not (path := self._folder / name).exists():
            self._write(path)
            restrict(self._folder, mask_of([self._store.text_file]))
        mark_used(self._folder)
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _write(self, target: Path) -> None:
        store = self._store
        with staged(target) as draft, draft.open("wb") as file:
            file.write(b"\n" + _LINES[target.name]("", "\n".join([*store.documents, *store.unreadable])))
            if (shares := min(len(os.sched_getaffinity(0)), store.chars // CHARS_PER_PROCESS)) < 2:
                _write_share(file, store, target.name, 0, 1)
                return
            note(f"check: indexing the {target.name} of a room of {store.tokens:,} tokens, which is done once")
            parts = [draft.with_name(str(share)) for share in range(shares)]
            command = [sys.executable, "-P", "-m", __name__, str(store.folder), target.name, str(shares)]
            with ThreadPoolExecutor(shares) as threads:
                list(threads.map(lambda part: subprocess.run([*command, str(part)], check=True), parts))
            for part in parts:
                with part.open("rb") as written:
                    shutil.copyfileobj(written, file)


def _write_share(file: BinaryIO, store: Store, kind: str, share: int, shares: int) -> None:
    paths = list({document.digest: path for path, document in store.documents.items()}.values())
    for path in paths[share::shares]:
        file.write(_LINES[kind](path, store.text(path)))
    store.release()


def _letter_lines(_: str, text: str) -> bytes:
    return b"".join(letters_of(part) + b"\n" for part in (text, *_REMOVED.findall(text)))


def _figure_lines(path: str, text: str) -> bytes:
    return "".join(f"{reading}\n" for reading in figures_held(text, path.lower().endswith(".csv"))).encode()


_LINES = {"letters": _letter_lines, "figures": _figure_lines}


def _holds(letters: bytes | mmap.mmap, pieces: Sequence[bytes]) -> bool:
    """Look for the longest piece, and around each place of it for the others."""
    longest, at = max(pieces, key=len), -1
    before, after = pieces[: pieces.index(longest)], pieces[pieces.index(longest) + 1 :]
    while (at := letters.find(longest, at + 1)) >= 0:
        end = at + len(longest)
        left = letters[max(0, at - MAX_OMISSION * len(before)) : at].rpartition(b"\n")[2]
        right = letters[end : end + MAX_OMISSION * len(after)].partition(b"\n")[0]
        if _in_order(left, before) and _in_order(right, after):
            return True
    return False


def _in_order(letters: bytes, pieces: Sequence[bytes]) -> bool:
    for piece in pieces:
        _, found, letters = letters.partition(piece)
        if not found:
            return False
    return True


if __name__ == "__main__":  # One process's share of a large room. Its file is named by the share's number.
    folder, kind, shares, out = sys.argv[1:]
    with open(out, "wb") as share_file:
        _write_share(share_file, Store(Path(folder)), kind, int(Path(out).name), int(shares))
