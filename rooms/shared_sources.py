"""What held-out rooms have in common with each other, for the intervals of a report.

A *source* is a document with its near copies, a contract that a room lists, or a part of a room of one text.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rootstill.rooms.copies import Copies, copies_among
from rootstill.rooms.overlap import SHARED_ONE_IN
from rootstill.rooms.room import Room
from rootstill.rooms.task import Check


@dataclass(frozen=True)
class SharedSources:
    """The default is for rooms that share nothing."""

    units: Mapping[str, str] = field(default_factory=dict)
    """Rooms with the very same documents are one *unit*. This gives each room the name of the first."""
    weights: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each unit that shares sources with another, the share of it that each of those makes."""
    cited: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By room and criterion, the source that the criterion is about, where the rubric says."""

    def unit_of(self, room: str) -> str:
        return self.units.get(room, room)


def shared_sources(rooms: Sequence[Room]) -> SharedSources:
    copies, first, by_store = copies_among(room.store for room in rooms), dict[frozenset[str], Room](), dict[str, str]()
    for room in (room for room in rooms if room.store.digest not in by_store):
        by_store[room.store.digest] = first.setdefault(frozenset(copies.documents_in(room.store)), room).name
    units = list(first.values())
    weights = _weights(units, copies)
    cited = {room.name: _cited(room, copies) for room in rooms} if weights and _finds_contracts(units, copies) else {}
    return SharedSources({room.name: by_store[room.store.digest] for room in rooms}, weights, cited)


def _weights(rooms: Sequence[Room], copies: Copies) -> dict[str, dict[str, float]]:
    """Weigh each room's sources, and keep those that another room has too. A form that all rooms have is none."""
    if all(room.task.rootstill.contracts for room in rooms):
        return _in_common({room.name: dict.fromkeys(room.task.rootstill.contracts, 1.0) for room in rooms})
    documents, parts = ([texts_in(it.store) for it in rooms] for texts_in in (copies.documents_in, copies.parts_in))
    holders, sizes = Counter(text for texts in (*documents, *parts) for text in texts), {}
    for room, own, own_parts in zip(rooms, documents, parts, strict=True):
        total = sum(own.values())
        texts = {
            text: chars for text, chars in own.items() if holders[text] < len(rooms) or chars * SHARED_ONE_IN >= total
        }
        if own_parts := {part: chars for part, chars in own_parts.items() if holders[part] < len(rooms)}:
            texts = {text: max(0, total - sum(own_parts.values())) for text in texts} | own_parts
        texts |= {contract: total // len(own) for contract in room.task.rootstill.contracts}
        # A result may depend on every document alike, or on each by its length. The square root lies between.
        sizes[room.name] = {text: math.sqrt(chars) for text, chars in texts.items() if chars}
    return _in_common(sizes)


def _in_common(sizes: Mapping[str, Mapping[str, float]]) -> dict[str, dict[str, float]]:
    holders, weights = Counter(source for own in sizes.values() for source in own), {}
    for room, own in sizes.items():
        total = sum(own.values())
        if common := {source: size / total for source, size in own.items() if holders[source] > 1}:
            weights[room] = common
    return weights


def _finds_contracts(rooms: Sequence[Room], copies: Copies) -> bool:
    """Whether nearly all the contracts that rooms list in common are recognised by their text as well."""
    lists = defaultdict(list)
    for room in rooms:
        contracts = frozenset(room.task.rootstill.contracts)
        for text in copies.documents_in(room.store) if contracts else ():
            lists[text].append(contracts)
    found = _pairs(len(own) for own in lists.values() if frozenset.intersection(*own))
    return found >= 0.8 * _pairs(Counter(name for room in rooms for name in room.task.rootstill.contracts).values())


def _pairs(holders: Iterable[int]) -> int:
    return sum(math.comb(count, 2) for count in holders)


def _cited(room: Room, copies: Copies) -> dict[str, str]:
    """Return the source of the longest document that each criterion rests on."""
    cited, documents = {}, room.store.documents
    for criterion in room.task.criteria:
        checked = (criterion.check.document, *criterion.check.also) if isinstance(criterion.check, Check) else ()
        if paths := [path for path in (*checked, *criterion.sources) if path in documents]:
            cited[criterion.id] = copies.name_of(room.store, max(paths, key=lambda path: documents[path].chars))
    return cited
