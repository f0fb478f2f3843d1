"""Small samples of a text's shingles, from which the likeness of two texts is estimated (bottom-k MinHash).

A *shingle* is a run of letters. Case, white space, hyphens and quotation marks are left out, so layout does not matter.
"""

import re
import string
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

SHINGLE = 24
"""The bytes in a shingle: about five words. Changing 2% of a text's words changes about 11% of its shingles."""
LONG_SHINGLE = 192
"""For a text that repeats itself, such as a list of a few labels. Unrelated ones have the same short shingles."""
SIZE = 256
"""The shingles in a sketch. A text with fewer, which is about 50 words, has no sketch."""
CONTAINED = 0.7
"""The least share of the shorter text's shingles that a near copy has. With its parties renamed, a contract keeps
about 0.85. Unrelated contracts on one form have up to 0.65."""
CONTAINED_IN_SHORT = 0.8
"""The same for short texts that are not known to have the same figures, since these are often forms."""
SAME_FIGURES = 0.8
"""The least share of a short text's numbers that a near copy has."""
ANCHOR_ONE_IN = 16
"""A long text is hashed only at its *anchors*: places that are picked by the letters there, and so alike in a copy."""
SHORT_TEXT = 10_000
"""The most bytes in a text whose figures are compared."""

Hashes = NDArray[np.uint32]
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_LAYOUT = (string.whitespace + "-_|'\"\xa0\xad\u2013\u2014\u2018\u2019\u201c\u201d").encode()
_MIX = 0x9E3779B97F4A7C15
_BLOCK = 1 << 18


@dataclass(frozen=True, slots=True)
class Sketch:
    shingles: Hashes
    """The lowest `SIZE` hashes, in order."""
    figures: Hashes | None
    """The hashes of a short text's numbers, in order. They tell apart two letters or invoices on one form."""

    def is_near_copy(self, other: "Sketch") -> bool:
        """Whether nearly all of the shorter text is in the longer, and makes at least half of it."""
        least = CONTAINED
        if self.figures is not None and other.figures is not None:
            same, fewest = _count_shared(self.figures, other.figures), min(len(self.figures), len(other.figures))
            if same < SAME_FIGURES * fewest:
                return False
            least = CONTAINED if same > 0.9 * fewest else CONTAINED_IN_SHORT
        limit = min(self.shingles[-1], other.shingles[-1])  # Up to here, each sketch has all of its text's hashes.
        fewer, more = sorted(int(sketch.shingles.searchsorted(limit, "right")) for sketch in (self, other))
        return _count_shared(self.shingles, other.shingles) >= max(least * fewer, more / 2)


def _count_shared(one: Hashes, other: Hashes) -> int:
    return len(np.intersect1d(one, other, assume_unique=True))


def sketch_of(text: bytes) -> Sketch | None:
    """Sketch a text in UTF-8, unless it has too few different shingles."""
    letters = text.translate(_LOWER, _LAYOUT)
    for width in (SHINGLE, LONG_SHINGLE):
        hashes = _hashes(letters, width) if len(letters) > SIZE * ANCHOR_ONE_IN // 2 else np.empty(0, np.uint32)
        if len(distinct := _distinct(hashes)) < SIZE:
            distinct = _distinct(hashes := _hashes(letters[:_BLOCK], width, anchors_only=False))
        if 2 * len(distinct) >= len(hashes):
            break
    if len(distinct) < SIZE:
        return None
    return Sketch(distinct[:SIZE].copy(), _figures_of(text) if len(text) <= SHORT_TEXT else None)


def _figures_of(text: bytes) -> Hashes:
    body = b" ".join(text.split()[20:-20])  # A header or a last line may have figures of its own.
    return _distinct(np.fromiter(map(zlib.crc32, re.findall(rb"[0-9][0-9,.]*[0-9]", body)), np.uint32))


def passages_of(text: bytes) -> NDArray[np.uint64]:
    """Hash about one passage in every 300 characters. Each runs over nine anchors, or some 30 words."""
    hashes = _hashes(text.translate(_LOWER, _LAYOUT), SHINGLE)
    starts, sums = np.flatnonzero(hashes[:-8] % 16 == 0), hashes.cumsum(dtype=np.uint32)
    return _distinct(hashes[starts].astype(np.uint64) << 32 | sums[starts + 8] - sums[starts])


def _distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Return the different values in order, several times as fast as `np.unique`."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _hashes(letters: bytes, width: int, anchors_only: bool = True) -> Hashes:
    """Hash shingles in the text's order. Anchors get the lower hashes, so a short text's sketch begins with them."""
    blocks = [np.empty(0, np.uint32)]
    for start in range(0, count := len(letters) - width + 1, _BLOCK):
        size = min(_BLOCK, count - start)
        fours = np.ndarray(size, "<u4", letters, start, strides=1)
        eights = np.ndarray(size + width - 8, "<u8", letters, start, strides=1)
        is_anchor = fours * (_MIX >> 32) < 2**32 // ANCHOR_ONE_IN
        places = np.flatnonzero(is_anchor) if anchors_only else slice(size)
        mixed = eights[places] * _MIX
        for offset in range(8, width, 8):
            mixed = (mixed ^ mixed >> 32 ^ eights[offset:][places]) * _MIX
        hashes = (mixed >> 33).astype(np.uint32)
        blocks.append(hashes if anchors_only else hashes | ~is_anchor * np.uint32(1 << 31))
    return np.concatenate(blocks)
