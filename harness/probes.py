"""Probes: short spans that each occur at one place in a room, and so show which of its text a prompt holds."""

import re
import string
from collections.abc import Collection
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rootstill.rooms.store import Store

PROBE_BYTES = 32
MOST_PROBES = 400_000
SMALLEST_STRETCH = 64
SHORT_BOILERPLATE = 4
"""In stretches."""
DENSE_CHARS = 2_000_000
"""In a smaller room a probe may start anywhere. In a larger one, at one place in 16, chosen by the text there."""

Span = tuple[str, int, int]
"""A document's digest, and a range of its bytes."""

_NOT_ALPHANUMERIC = bytes(byte for byte in range(128) if chr(byte) not in string.ascii_letters + string.digits)
_ESCAPE = re.compile(r"\\(?:u([0-9a-f]{4})|x([0-9a-f]{2}))")
_MIX = np.uint64(0x9E3779B97F4A7C15)


def squeeze(text: str) -> bytes:
    """Only the letters and digits, so that re-wrapping, `json.dumps` and `repr` leave the text as it was."""
    if "\\" in text:
        for escape in ("\\n", "\\r", "\\t", "\\f"):
            text = text.replace(escape, "")
        text = _ESCAPE.sub(lambda match: chr(int(match[1] or match[2], 16)), text)
    return text.encode(errors="ignore").translate(None, _NOT_ALPHANUMERIC)


def _anchors(data: bytes, sparse: bool) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Where a probe may start, and the hash of the bytes there."""
    count = len(data) - PROBE_BYTES + 1
    if count <= 0:
        return np.empty(0, np.intp), np.empty(0, np.uint64)
    eights: NDArray[np.uint64] = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    places = np.flatnonzero(eights[:count] * _MIX < np.uint64(1 << 60)) if sparse else np.arange(count)
    hashes = np.zeros(len(places), np.uint64)
    for offset in range(0, PROBE_BYTES, 8):
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ eights[places + offset]) * _MIX
    return places, hashes


class Probes:
    """Each document is cut into stretches, and one probe, drawn from within it by its hash, stands for each.

    A stretch of boilerplate has no probe of its own. A short one goes with the stretch before it. A long one gets
    probes that other documents share, which count for a document only once one of its own has been seen.
    """

    def __init__(self, store: Store) -> None:
        self._sparse = store.chars > DENSE_CHARS
        self._spans: list[Span] = []
        self._whole: dict[Span, bytes] = {}  # Documents with no probe of their own are searched for whole.
        paths = list({document.digest: path for path, document in store.documents.items()}.values())
        every = np.concatenate([_anchors(squeeze(store.text(path)), self._sparse)[1] for path in paths])
        every.sort()
        repeated = np.unique(every[1:][every[1:] == every[:-1]])
        del every
        stretch = max(SMALLEST_STRETCH, store.chars // MOST_PROBES)
        hashes = np.concatenate([self._choose(store, path, repeated, stretch) for path in paths])
        self._hashes, self._probe_of_span = np.unique(hashes, return_inverse=True)
        self._is_own = _find(repeated, hashes) < 0

    def _choose(self, store: Store, path: str, repeated: NDArray[np.uint64], stretch: int) -> NDArray[np.uint64]:
        document, data = store.documents[path], squeeze(store.text(path))
        places, hashes = _anchors(data, self._sparse)
        if (shared := _find(repeated, hashes) >= 0).all():
            if data:
                self._whole[document.digest, 0, document.size] = data
            return hashes[:0]
        preferred = np.lexsort((hashes, shared))
        stretches, first = np.unique(places[preferred] // stretch, return_index=True)
        chosen = preferred[first]
        last_own = np.maximum.accumulate(np.where(shared[chosen], -SHORT_BOILERPLATE - 1, stretches))
        kept = ~shared[chosen] | (stretches - last_own > SHORT_BOILERPLATE)
        edges = [0, *(stretches[kept][1:] * stretch * document.size // len(data)).tolist(), document.size]
        self._spans += [(document.digest, start, end) for start, end in pairwise(edges)]
        return hashes[chosen[kept]]

    def look_in(self, text: str) -> tuple[list[int], list[Span]]:
        """The probes that `text` holds, and the documents without one that it holds whole."""
        data = squeeze(text)
        found = _find(self._hashes, _anchors(data, self._sparse)[1])
        return found[found >= 0].tolist(), [span for span, whole in self._whole.items() if whole in data]

    def spans(self, probes: Collection[int]) -> list[Span]:
        """What has been read, given all the probes seen."""
        seen = np.flatnonzero(np.isin(self._probe_of_span, list(probes)))
        identified = {self._spans[index][0] for index in seen[self._is_own[seen]]}
        return [self._spans[index] for index in seen if self._spans[index][0] in identified]


def _find(ordered: NDArray[np.uint64], values: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Each value's index in `ordered`, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    index = np.minimum(ordered.searchsorted(values), len(ordered) - 1)
    return np.where(ordered[index] == values, index, -1)
