"""How much of a room reached any model."""

import asyncio
import weakref
from collections import defaultdict

from rootstill.core import stopwatch
from rootstill.harness.probes import Probes, Span
from rootstill.rooms.store import Store


class _Build:
    """A room's probes, built in the background. Its running episodes share them, and they go with the last of those."""

    def __init__(self, store: Store) -> None:
        self.task = asyncio.ensure_future(asyncio.to_thread(Probes, store))


_builds: weakref.WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], _Build] = weakref.WeakValueDictionary()


class Coverage:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._build: _Build | None = None
        self._probes: Probes | None = None
        self._outputs: list[str] = []
        self._found: set[int] = set()
        self._seen: dict[str, set[tuple[int, int]]] = defaultdict(set)

    def add_span(self, span: Span) -> None:
        self._seen[span[0]].add(span[1:])

    def add_output(self, text: str) -> None:
        """What the root has read. It is small, so it waits for the end, when `review` may have covered everything."""
        self._outputs += [text] if text else []

    def expect_text(self) -> _Build:
        if self._build is None:
            key = asyncio.get_running_loop(), self._store.digest
            self._build = _builds[key] = _builds.get(key) or _Build(self._store)
        return self._build

    async def add_text(self, text: str) -> None:
        """Count whatever of the room `text` holds. Call it only once a model has received `text`."""
        if self._probes is None:
            with stopwatch.current().paused():
                self._probes = await asyncio.shield(self.expect_text().task)
        found, whole = self._probes.look_in(text)
        self._found.update(found)
        for span in whole:
            self.add_span(span)

    async def shares(self) -> tuple[float, float]:
        """Of the room's bytes, and of its documents. Identical copies are read together; empty ones do not count."""
        if self._outputs and self._shares()[0] < 1:
            for text in self._outputs:
                await self.add_text(text)
        return self._shares()

    def _shares(self) -> tuple[float, float]:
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
