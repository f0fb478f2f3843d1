"""Which documents of some stores are near copies of each other. The answer is kept in the user's cache."""

import contextlib
from collections.abc import Iterable, Iterator

from rootstill.core.cache import cache_folder, mark_used
from rootstill.core.hashing import digest
from rootstill.core.progress import progress
from rootstill.core.records import Stored
from rootstill.rooms.store import Store

VERSION = 1
"""Raise it when `sketches.py` or `near_copies.py` would give another answer."""
Texts = dict[str, int]
"""The characters in each of a room's texts, by a name that a text has in every room."""


class Copies(Stored):
    """Documents are named by their digests. `Copies()` knows exact copies only."""

    originals: dict[str, str] = {}  # noqa: RUF012
    """For each near copy, the one document that stands for its group."""
    parts: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """For a document that is a whole room: the parts that other such documents have, and the share that each makes."""

    def name_of(self, store: Store, path: str) -> str:
        return self.originals.get(own := store.documents[path].digest, own)

    def documents_in(self, store: Store) -> Texts:
        return {self.originals.get(it.digest, it.digest): it.chars for it in store.documents.values() if it.chars}

    def parts_in(self, store: Store) -> Texts:
        """Return the parts in common of a room of one text, which may be many documents joined together."""
        if len(documents := self.documents_in(store)) != 1:
            return {}
        ((name, chars),) = documents.items()
        return {part: round(share * chars) for part, share in self.parts.get(name, {}).items()}


def copies_among(stores: Iterable[Store]) -> Copies:
    """Compare all documents of `stores`. The answer depends on their text alone, and not on their names or order."""
    by_digest = {store.digest: store for store in stores}
    file = cache_folder("copies") / f"{digest(VERSION, sorted(by_digest))}.json"
    if not (copies := Copies.load_if_whole(file)):
        copies = _compare(list(by_digest.values()))
        with contextlib.suppress(OSError):  # The cache may be read-only.
            copies.save(file)
    mark_used(file)
    return copies


def _compare(stores: list[Store]) -> Copies:
    from rootstill.rooms.near_copies import common_parts, first_copies  # numpy loads only where text is compared.

    places = {document.digest: (store, path) for store in stores for path, document in store.documents.items()}

    def texts(label: str, names: list[str]) -> Iterator[bytes]:
        with progress(label, len(names)) as advance:
            for store, path in map(places.__getitem__, names):
                yield store.data(path)
                store.release()
                advance()

    names = sorted(places)
    firsts = first_copies(texts("comparing documents", names))
    originals = {name: names[first] for name, first in zip(names, firsts, strict=True) if names[first] != name}
    alone = (document.digest for store in stores if len(store.documents) == 1 for document in store.documents.values())
    whole_rooms = sorted({originals.get(name, name) for name in alone})
    parts = zip(whole_rooms, common_parts(texts("comparing passages", whole_rooms)), strict=True)
    return Copies(
        originals=originals,
        parts={name: {str(part): share for part, share in own.items()} for name, own in parts if own},
    )
