"""Coverage: how much of a room's text reached any model."""

import asyncio
import functools
import weakref
from collections import Counter, defaultdict

import numpy as np

from rootstill.core import stopwatch
from rootstill.harness.probes import DENSE_CHARS, Probes, Span
from rootstill.harness.verbatim import MIN_PASSAGE, PassageIndex, VerbatimIndex
from rootstill.rooms.store import Store

SHORT_CHARS = 20_000
MAX_DEFERRED_CHARS = 4_000_000
NEARLY_ALL = 0.9999
"""Once this share and every document have been read, probes are too coarse to add anything."""


class _Index:
    """The indexes of a room's text, each built on first need. The room's running episodes share them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.verbatim = VerbatimIndex(store)

    @functools.cached_property
    def passages(self) -> PassageIndex:
        return PassageIndex(self._store)

    @functools.cached_property
    def probes(self) -> asyncio.Future[Probes]:
        return asyncio.ensure_future(asyncio.to_thread(Probes, self._store))


_indexes: weakref.WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], _Index] = weakref.WeakValueDictionary()


class Coverage:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = _indexes.setdefault((asyncio.get_running_loop(), store.digest), _Index(store))
        self._probes: Probes | None = None
        self._passages: set[Span] = set()
        """Long slices that were found without probes. Once probes are needed, they measure these too."""
        self._deferred: set[str] = set()
        self._deferred_chars = 0
        self._probe_hits = np.zeros(0, np.bool_)
        self._seen: dict[str, set[tuple[int, int]]] = defaultdict(set)

    def add_span(self, span: Span) -> None:
        self._seen[span[0]].add(span[1:])

    def documents_in(self, text: str) -> list[str]:
        """Return the paths of the documents that `text` quotes whole."""
        held = {span[0] for span in self._index.verbatim.extract(text)[0]}
        return [path for path, document in self._store.documents.items() if document.digest in held] if held else []

    async def add_text(self, text: str) -> None:
        """Count whatever of the room `text` holds. Call it only once a model has received `text`."""
        spans, rest = self._index.verbatim.extract(text)
        if len(rest) >= MIN_PASSAGE and self._store.chars > DENSE_CHARS and not self._probes:
            passages, rest = self._index.passages.extract(rest)
            self._passages.update(passages)
        for span in spans:
            self.add_span(span)
        if len(rest) > SHORT_CHARS or self._deferred_chars > MAX_DEFERRED_CHARS:
            await self._search(rest)
        elif rest and rest not in self._deferred:  # By the end, all may be covered without any probes.
            self._deferred.add(rest)
            self._deferred_chars += len(rest)

    async def _search(self, text: str) -> None:
        if self._probes is None:
            with stopwatch.current().paused():
                self._probes = await asyncio.shield(self._index.probes)
            self._probe_hits = self._probe_hits if len(self._probe_hits) else np.zeros(self._probes.count, np.bool_)
        hits, whole = self._probes.search(text)
        self._probe_hits[hits] = True
        for span in whole:
            self.add_span(span)

    async def shares(self) -> tuple[float, float]:
        """Return the shares read of the room's bytes and of its non-empty documents. Copies are read together."""
        if self._deferred and min(self._shares()) < NEARLY_ALL:
            for text in list(self._deferred):
                await self._search(text)
        paths = {document.digest: path for path, document in self._store.documents.items()}
        while self._passages:
            content, start, end = span = self._passages.pop()
            if self._probes:  # A probe counts together with its neighbours, so all slices must be measured alike.
                await self._search(self._store.data(paths[content], start, end).decode(errors="ignore"))
            else:
                self.add_span(span)
        return self._shares()

    def by_folder(self) -> dict[str, float]:
        """Return the share read of each top folder's bytes. Call `shares` first."""
        read: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for path, document in self._store.documents.items():
            folder = path.partition("/")[0] if "/" in path else "."
            read[folder] += _union_length(self._seen.get(document.digest, set()))
            sizes[folder] += document.size
        return {folder: round(read[folder] / size, 4) for folder, size in sorted(sizes.items()) if size}

    def unread(self) -> dict[str, float]:
        """Return the share not read of each document that has any, by its hash. Call `shares` first."""
        sizes = {document.digest: document.size for document in self._store.documents.values() if document.size}
        left = {name: 1 - _union_length(self._seen.get(name, set())) / size for name, size in sizes.items()}
        return {name: round(share, 4) for name, share in left.items() if share}

    def _shares(self) -> tuple[float, float]:
        for span in self._probes.spans(self._probe_hits) if self._probes else ():
            self.add_span(span)
        seen = defaultdict(set, {digest: set(spans) for digest, spans in self._seen.items()})
        for digest, start, end in self._passages:
            seen[digest].add((start, end))
        read = {digest: _union_length(spans) for digest, spans in seen.items()}
        documents = [document for document in self._store.documents.values() if document.size]
        amounts = [read.get(document.digest, 0) for document in documents]
        return sum(amounts) / sum(document.size for document in documents), sum(map(bool, amounts)) / len(documents)


def _union_length(spans: set[tuple[int, int]]) -> int:
    total = reached = 0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
