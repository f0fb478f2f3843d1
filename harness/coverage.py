"""How much of a room reached any model."""

import asyncio
import weakref
from collections import defaultdict

from rootstill.harness.probes import Probes, Span
from rootstill.rooms.store import Store

_building: weakref.WeakKeyDictionary[Store, asyncio.Task[Probes]] = weakref.WeakKeyDictionary()
_built: weakref.WeakValueDictionary[Store, Probes] = weakref.WeakValueDictionary()


async def _probes_of(store: Store) -> Probes:
    """Built on first need, shared by the room's running episodes, and freed with the last of them."""
    if probes := _built.get(store):
        return probes
    if store not in _building:
        _building[store] = asyncio.create_task(asyncio.to_thread(Probes, store))
        _building[store].add_done_callback(lambda _: _building.pop(store))
    return _built.setdefault(store, await asyncio.shield(_building[store]))


class Coverage:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._probes: Probes | None = None
        self._found: set[int] = set()
        self._seen: dict[str, set[tuple[int, int]]] = defaultdict(set)

    def add_span(self, span: Span) -> None:
        self._seen[span[0]].add(span[1:])

    async def add_text(self, text: str) -> None:
        """Count whatever of the room `text` holds. Call it only once a model has received `text`."""
        self._probes = self._probes or await _probes_of(self._store)
        found, whole = self._probes.look_in(text)
        self._found.update(found)
        for span in whole:
            self.add_span(span)

    def shares(self) -> tuple[float, float]:
        """Of the room's bytes, and of its documents. Identical copies are read together; empty ones do not count."""
        for span in self._probes.spans(self._found) if self._probes else ():
            self.add_span(span)
        read = {digest: _union(spans) for digest, spans in self._seen.items()}
        documents = [document for document in self._store.documents.values() if document.size]
        amounts = [read.get(document.digest, 0) for document in documents]
        return sum(amounts) / sum(document.size for document in documents), sum(map(bool, amounts)) / len(documents)


def _union(spans: set[tuple[int, int]]) -> int:
    total = reached = 0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
