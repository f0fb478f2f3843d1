"""Which rooms share documents, judged by their text and never by their names. A near copy counts as its original."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NoReturn

from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.rooms.copies import Copies, Texts, copies_among
from rootstill.rooms.room import Room
from rootstill.rooms.store import Store

SHARED_ONE_IN = 10
"""The threshold: two rooms overlap if a tenth of the smaller one is in both. Less is taken for standard forms."""
SEEN_IN_PARTS = 0.8
"""The share of a room of one text that may be passages of training rooms. Less is taken for boilerplate."""
CANDIDATES = 200
"""The most rooms that one is compared with, where only several small documents together could make them overlap."""
Named = Sequence[tuple[str, Store]]
"""Stores, each with its room's name."""


def _overlapping_pairs(rooms: Sequence[Texts], others: Sequence[Texts]) -> Iterator[tuple[int, int]]:
    """Yield the indices of one of `rooms` and one of `others` that has a tenth of its text.

    Of the rooms that one document would join, only enough pairs are yielded to join them all.
    """
    holders, joined = defaultdict(list), set()
    for index, texts in enumerate(others):
        for text in texts:
            holders[text].append(index)
    for index, texts in enumerate(rooms):
        least = sum(texts.values()) / SHARED_ONE_IN
        for text in (text for text, chars in texts.items() if chars >= least and text in holders):
            yield from ((index, other) for other in holders[text][: 1 if text in joined else None])
            joined.add(text)
        # A room that has a tenth must have one of the rarer texts, if the commonest add up to less (prefix filtering).
        small = [text for text, chars in texts.items() if chars < least and text in holders]
        small.sort(key=lambda text: texts[text] / len(holders[text]))
        totals = itertools.accumulate(texts[text] for text in small)
        rarer = [text for text, total in zip(small, totals, strict=True) if total >= least]
        candidates: dict[int, None] = {}
        for text in reversed(rarer):
            candidates |= dict.fromkeys(holders[text][: CANDIDATES - len(candidates)])
        for other in candidates:
            if sum(texts[text] for text in texts.keys() & others[other].keys()) >= least:
                yield index, other


def families(rooms: Sequence[Room]) -> list[list[Room]]:
    """Group the rooms that are joined by any chain of shared documents, or of contracts that they list."""
    stores = dict(sorted({room.store.digest: room.store for room in rooms}.items()))
    place, parent = {key: index for index, key in enumerate(stores)}, list(range(len(stores)))

    def find(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    are_built = all(
        room.task.rootstill.contracts for room in rooms
    )  # Their papers are alike, but their lists are true.
    copies, first = Copies() if are_built else copies_among(stores.values()), dict[str, int]()
    documents, parts = [*map(copies.documents_in, stores.values())], [*map(copies.parts_in, stores.values())]
    pieced = [
        own if sum(own.values()) >= SEEN_IN_PARTS * store.chars else {}
        for own, store in zip(parts, stores.values(), strict=True)
    ]
    listed = ((place[room.store.digest], name) for room in rooms for name in room.task.rootstill.contracts)
    by_contract = ((index, first.setdefault(name, index)) for index, name in listed)
    for one, other in itertools.chain(
        _overlapping_pairs(documents, documents), _overlapping_pairs(pieced, parts), by_contract
    ):
        parent[find(other)] = find(one)
    members = defaultdict(list)
    for room in rooms:
        members[find(place[room.store.digest])].append(room)
    return list(members.values())


def split_rooms(rooms: Sequence[Room], eval_share: float, seed: int = 0) -> tuple[list[Room], list[Room]]:
    """Split rooms into `(train, held out)`, by their text alone and not by their names or order."""

    def rank(family: list[Room]) -> str:
        stores = {room.store.digest: room.store for room in family}.values()
        return min(digest(seed, sorted(doc.digest for doc in store.documents.values())) for store in stores)

    if len(ranked := sorted(families(rooms), key=rank)) < 2:
        are_built = all(room.task.rootstill.contracts for room in rooms)
        advice = "build held-out rooms with --split eval" if are_built else "add other rooms"
        raise RootstillError(f"all {len(rooms)} tasks share documents, so none can be held out; {advice}")
    count = min(max(round(eval_share * len(ranked)), 1), len(ranked) - 1)
    held_out = {room.name for family in ranked[:count] for room in family}
    return [room for room in rooms if room.name not in held_out], [room for room in rooms if room.name in held_out]


def check_held_out(
    train: Sequence[Room], held_out: Sequence[Room], also: Mapping[str, Store] | None = None, side: str = "eval"
) -> None:
    """Refuse a held-out room that shares documents with `train`, or with the stores in `also`, by room name.

    Where a builder has listed the contracts of both rooms, its lists are trusted over a likeness: its letters come
    from templates, and two companies may have filed one contract. Those of `also` are not known, and are taken as
    listed. Near copies then count only if they make most of the held-out text.
    """
    unseen, other = ("held-out", "training") if side == "eval" else (side, "training or held-out")

    def refuse(name: str, source: str | None) -> NoReturn:
        raise RootstillError(
            f"the {unseen} room {name} shares documents with the {other} room {source}; take it out of one side, or "
            "build held-out rooms with --split eval"
            if source is not None
            else f"most of the {unseen} room {name} is spread over the {other} rooms; take it out"
        )

    sources = {contract: room.name for room in reversed(train) for contract in room.task.rootstill.contracts}
    for room in held_out:
        for contract in filter(sources.__contains__, room.task.rootstill.contracts):
            refuse(room.name, sources[contract])
    plain, listed = _distinct(held_out, listed=False), _distinct(held_out, listed=True)
    trained = [*_distinct(train, listed=True), *(plain_train := _distinct(train, listed=False)), *(also or {}).items()]
    if not trained:
        return
    copies = copies_among(store for _, store in (*trained, *plain, *listed))
    for leak in itertools.chain(
        _leaks(trained, listed, Copies()), _leaks(trained, plain, copies), _leaks(plain_train, listed, copies)
    ):
        refuse(*leak)
    seen = {text for _, store in trained for text in copies.documents_in(store)}
    chars = {name: _chars_in(copies.documents_in(store), seen) for name, store in listed}
    if 2 * sum(chars.values()) > sum(store.chars for _, store in listed):
        refuse(max(chars, key=chars.__getitem__), None)


def _distinct(rooms: Sequence[Room], listed: bool) -> Named:
    """Return the stores, each once, of the rooms that list their contracts, or of those that do not."""
    stores: dict[str, tuple[str, Store]] = {}
    for room in (room for room in rooms if bool(room.task.rootstill.contracts) == listed):
        stores.setdefault(room.store.digest, (room.name, room.store))
    return list(stores.values())


def _leaks(trained: Named, held_out: Named, copies: Copies) -> Iterator[tuple[str, str | None]]:
    """Yield a held-out room's name with that of a trained room that it overlaps, or None if it is spread over them."""
    if not held_out:
        return
    ours, theirs = ([copies.documents_in(store) for _, store in side] for side in (held_out, trained))
    yield from ((held_out[one][0], trained[other][0]) for one, other in _overlapping_pairs(ours, theirs))
    yield from ((held_out[one][0], trained[other][0]) for other, one in _overlapping_pairs(theirs, ours))
    seen, seen_parts = set[str]().union(*theirs), {part for _, store in trained for part in copies.parts_in(store)}
    for (name, store), texts in zip(held_out, ours, strict=True):
        size = sum(texts.values())
        if 2 * _chars_in(texts, seen) > size or _chars_in(copies.parts_in(store), seen_parts) > SEEN_IN_PARTS * size:
            yield name, None


def _chars_in(texts: Texts, seen: set[str]) -> int:
    return sum(chars for text, chars in texts.items() if text in seen)
