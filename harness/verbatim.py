"""Finding whole documents that a prompt quotes letter for letter. Most prompts do, and this needs no probes."""

from collections import defaultdict

import numpy as np

from rootstill.harness.probes import Sieve, Span, eights_of
from rootstill.rooms.store import Store

EDGE = 32
SHORTEST = 1000
"""In bytes. A shorter document may well stand inside a longer one, and is left to the probes."""
REACH = 4096
"""How far from the start of a prompt, or from the end of the last document in it, the next one may begin."""
TRIES = 8


class Verbatim:
    def __init__(self, store: Store) -> None:
        self._store = store
        # By first bytes, then length, then last bytes. White space at the ends is left out, as `strip` would.
        self._index: dict[bytes, dict[int, dict[bytes, list[tuple[str, int]]]]] = defaultdict(dict)
        for path in {each.digest: path for path, each in store.documents.items() if each.size >= SHORTEST}.values():
            size = store.documents[path].size
            head, tail = store.data(path, 0, 256).lstrip(), store.data(path, size - 256).rstrip()
            if len(head) >= EDGE and len(tail) >= EDGE:
                start, length = 256 - len(head), size - 512 + len(head) + len(tail)
                self._index[head[:EDGE]].setdefault(length, {}).setdefault(tail[-EDGE:], []).append((path, start))
        self._heads = Sieve(np.frombuffer(b"".join(head[:8] for head in self._index), "<u8"))

    def take_from(self, text: str) -> tuple[list[Span], str]:
        """The documents that were found, and the rest of the text."""
        data, position = text.encode(), 0
        spans: list[Span] = []
        rest = []
        while len(data) - position >= SHORTEST // 2 and (found := self._next(data, position)):
            path, start, end = found
            document = self._store.documents[path]
            spans.append((document.digest, 0, document.size))
            rest.append(data[position:start])
            position = end
        return spans, b"\n".join([*rest, data[position:]]).decode() if spans else text

    def _next(self, data: bytes, position: int) -> tuple[str, int, int] | None:
        tries = 0
        for place in (self._heads.may_hold(eights_of(data[position : position + REACH])) + position).tolist():
            if (lengths := self._index.get(data[place : place + EDGE])) is None:
                continue
            ends = [(size, tails.get(data[place + size - EDGE : place + size])) for size, tails in lengths.items()]
            for length, documents in sorted((each for each in ends if each[1]), reverse=True):
                for path, start in (documents or [])[:TRIES]:
                    if data.startswith(self._store.data(path, start, start + length), place):
                        return path, place, place + length
            if (tries := tries + 1) == TRIES:
                break
        return None
