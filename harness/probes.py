"""Probes: short spans that each occur at one place in a room, and so show which of its text a prompt holds."""

import re
import string
from collections import defaultdict
from typing import Any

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


def eights_of(data: bytes) -> NDArray[np.uint64]:
    """The eight bytes from each place on, as one number."""
    return np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))


class Sieve:
    """Rules out most values that are not in a set, far quicker than a search would."""

    def __init__(self, values: NDArray[np.uint64]) -> None:
        bits = min(22, len(values).bit_length() + 8)
        self._shift = np.uint64(64 - bits)
        self._table = np.zeros(1 << bits, np.bool_)
        self._table[self._slots(values)] = True

    def _slots(self, values: NDArray[np.uint64]) -> NDArray[np.int64]:
        return (values * _MIX >> self._shift).view(np.int64)

    def may_hold(self, values: NDArray[np.uint64]) -> NDArray[np.intp]:
        """Positions in `values`."""
        return np.flatnonzero(self._table[self._slots(values)])


class _Set:
    def __init__(self, ordered: NDArray[np.uint64]) -> None:
        self._ordered, self._sieve = ordered, Sieve(ordered)

    def find(self, values: NDArray[np.uint64]) -> NDArray[np.intp]:
        """Each value's index in the set, or -1."""
        found, likely = np.full(len(values), -1), self._sieve.may_hold(values)
        index = np.minimum(self._ordered.searchsorted(values[likely]), len(self._ordered) - 1)
        found[likely] = np.where(self._ordered[index] == values[likely], index, -1)
        return found


def _sparse_places(data: bytes, count: int) -> NDArray[np.intp]:
    """One place in 16, by a hash of the bytes there. In 8-bit arithmetic, which the processor does 32 at a time."""
    values, mixed = np.frombuffer(data, np.uint8), np.zeros(count, np.uint8)
    for offset in range(6):
        mixed ^= values[offset : offset + count]
        mixed *= np.uint8(157)
    return np.flatnonzero(mixed < 16)


def _anchors(data: bytes, sparse: bool) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Where a probe may start, and the hash of the bytes there."""
    count = len(data) - PROBE_BYTES + 1
    if count <= 0:
        return np.empty(0, np.intp), np.empty(0, np.uint64)
    places = _sparse_places(data, count) if sparse else np.arange(count)
    probes = np.ndarray((count,), f"V{PROBE_BYTES}", data, strides=(1,))[places]
    hashes = np.zeros(len(places), np.uint64)
    for column in probes.view("<u8").reshape(-1, PROBE_BYTES // 8).T:
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ column) * _MIX
    return places, hashes


class Probes:
    """Each document is cut into stretches, and one probe, drawn from within it by its hash, stands for each.

    A stretch of boilerplate has no probe of its own. A short one goes with the stretch before it. A long one gets
    probes that other documents share, which count for a document only once one of its own has been seen.
    """

    def __init__(self, store: Store) -> None:
        self._sparse = store.chars > DENSE_CHARS
        # Documents with no probe of their own are searched for whole: by a probe that they share, or None.
        self._whole: dict[int | None, list[tuple[Span, bytes]]] = defaultdict(list)
        paths = {document.digest: path for path, document in store.documents.items()}
        every = np.concatenate([_anchors(squeeze(store.text(path)), self._sparse)[1] for path in paths.values()])
        every.sort()
        repeated = _Set(np.unique(every[1:][every[1:] == every[:-1]]))
        del every
        stretch = max(SMALLEST_STRETCH, store.chars // MOST_PROBES)
        chosen = [self._choose(store, path, repeated, stretch) for path in paths.values()]
        hashes, self._starts, self._ends = map(np.concatenate, zip(*chosen, strict=True))
        self._digests = list(paths)
        self._document = np.repeat(np.arange(len(paths)), [len(each[0]) for each in chosen])
        ordered, self._probe_of_span = np.unique(hashes, return_inverse=True)
        self._hashes, self._is_own = _Set(ordered), repeated.find(hashes) < 0
        self._whole_hashes = _Set(np.array(sorted(key for key in self._whole if key is not None), np.uint64))
        self.count = len(ordered)

    def _choose(self, store: Store, path: str, repeated: _Set, stretch: int) -> tuple[NDArray[Any], ...]:
        """A document's probes, and the first byte and the end of what each stands for."""
        document, data = store.documents[path], squeeze(store.text(path))
        places, hashes = _anchors(data, self._sparse)
        if (shared := repeated.find(hashes) >= 0).all():
            if data:
                key = int(hashes.min()) if len(hashes) else None
                self._whole[key].append(((document.digest, 0, document.size), data))
            return hashes[:0], places[:0], places[:0]
        # The least rank in each stretch wins: an own probe before a shared one, then by hash. It ends in its position.
        rank = shared.astype(np.int64) << 62 | (hashes >> np.uint64(34)).view(np.int64) << 32 | np.arange(len(places))
        firsts = np.flatnonzero(np.diff(places // stretch, prepend=-1))
        chosen = np.minimum.reduceat(rank, firsts) & 0xFFFFFFFF
        stretches = places[chosen] // stretch
        last_own = np.maximum.accumulate(np.where(shared[chosen], -SHORT_BOILERPLATE - 1, stretches))
        kept = ~shared[chosen] | (stretches - last_own > SHORT_BOILERPLATE)
        edges = np.concatenate([[0], stretches[kept][1:] * stretch * document.size // len(data), [document.size]])
        return hashes[chosen[kept]], edges[:-1], edges[1:]

    def look_in(self, text: str) -> tuple[NDArray[np.intp], list[Span]]:
        """The probes that `text` holds, and the documents without one that it holds whole."""
        data = squeeze(text)
        hashes = _anchors(data, self._sparse)[1]
        found = self._hashes.find(hashes)
        keys = {None, *hashes[self._whole_hashes.find(hashes) >= 0].tolist()} if self._whole else set()
        return found[found >= 0], [span for key in keys for span, whole in self._whole.get(key, ()) if whole in data]

    def spans(self, found: NDArray[np.bool_]) -> list[Span]:
        """What has been read, given which probes were seen. Neighbours are joined."""
        seen = found[self._probe_of_span]
        seen &= np.isin(self._document, self._document[seen & self._is_own])
        # A probe that lies across the cut between two slices is in neither, though its neighbours are.
        seen[1:-1] |= seen[:-2] & seen[2:] & (self._document[:-2] == self._document[2:])
        joined = seen[1:] & seen[:-1] & (self._document[1:] == self._document[:-1])
        first, last = np.flatnonzero(seen & ~np.append(False, joined)), np.flatnonzero(seen & ~np.append(joined, False))
        columns = (self._document[first].tolist(), self._starts[first].tolist(), self._ends[last].tolist())
        return [(self._digests[document], start, end) for document, start, end in zip(*columns, strict=True)]
