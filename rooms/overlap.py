"""Which rooms share documents, judged by their text and never by their names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.rooms.room import Room
from rootstill.rooms.store import Store

SHARED_ONE_IN = 10
"""Two rooms share documents if a tenth of the smaller one is in both. Less is taken for standard forms."""


def _sharing(stores: Sequence[Store]) -> Iterator[tuple[int, int]]:
    """Pairs of indices, the lower first. Equal stores are each paired with the first of them alone."""
    first: dict[str, int] = {}
    holders: dict[str, list[int]] = defaultdict(list)
    sizes = {}
    for index, store in enumerate(stores):
        if first.setdefault(store.digest, index) != index:
            yield first[store.digest], index
            continue
        texts = {document.digest: document.chars for document in store.documents.values()}
        sizes[index] = sum(texts.values())
        shared: Counter[int] = Counter()
        for text, chars in texts.items():
            for other in holders[text]:
                shared[other] += chars
            holders[text].append(index)
        yield from (
            (other, index)
            for other, chars in shared.items()
            if chars * SHARED_ONE_IN >= min(sizes[other], sizes[index]) > 0
        )


def _sharing_contracts(rooms: Sequence[Room]) -> Iterator[tuple[int, int]]:
    """Even one real contract, whole in one room and as an excerpt in another."""
    first: dict[str, int] = {}
    for index, room in enumerate(rooms):
        yield from (
            (first[name], index) for name in room.task.rootstill.contracts if first.setdefault(name, index) != index
        )


def families(rooms: Sequence[Room], by_contract: bool = True) -> list[list[Room]]:
    """Rooms joined by any chain of shared documents.

    Without `by_contract`, rooms that were built from a pool of real contracts are joined only if they are equal. They
    are drawn independently, and would otherwise all be one family.
    """
    leader = list(range(len(rooms)))

    def find(index: int) -> int:
        while leader[index] != index:
            index = leader[index]
        return index

    for low, high in (*_sharing([room.store for room in rooms]), *(_sharing_contracts(rooms) if by_contract else ())):
        drawn = rooms[low].task.rootstill.contracts and rooms[high].task.rootstill.contracts
        if by_contract or not drawn or rooms[low].store.digest == rooms[high].store.digest:
            leader[find(high)] = find(low)
    found = defaultdict(list)
    for index, room in enumerate(rooms):
        found[find(index)].append(room)
    return list(found.values())


def split_rooms(rooms: Sequence[Room], eval_share: float, seed: int = 0) -> tuple[list[Room], list[Room]]:
    """`(train, held out)`. It depends on the rooms' text alone, not on their names or order."""

    def rank(family: list[Room]) -> str:
        return min(digest(seed, sorted(each.digest for each in room.store.documents.values())) for room in family)

    if len(ranked := sorted(families(rooms), key=rank)) < 2:
        raise RootstillError(f"all {len(rooms)} tasks share documents, so none can be held out; add other rooms")
    count = min(max(round(eval_share * len(ranked)), 1), len(ranked) - 1)
    held_out = {room.name for family in ranked[:count] for room in family}
    return [room for room in rooms if room.name not in held_out], [room for room in rooms if room.name in held_out]


def check_held_out(train: Sequence[Room], held_out: Sequence[Room], also: Mapping[str, Store] | None = None) -> None:
    """Refuse a held-out room that shares documents with `train`, or with the stores in `also`, by room name."""
    trained = [*((room.name, room.store) for room in train), *(also or {}).items()]
    pairs = list(_sharing([*(store for _, store in trained), *(room.store for room in held_out)]))
    shift = len(trained) - len(train)
    pairs += [(low, high + shift) for low, high in _sharing_contracts([*train, *held_out]) if low < len(train) <= high]
    for low, high in pairs:
        if low < len(trained) <= high:
            raise RootstillError(
                f"the held-out room {held_out[high - len(trained)].name} shares documents with the training room "
                f"{trained[low][0]}; take it out of one side, or build held-out rooms with --split eval"
            )
    seen = {document.digest for _, store in trained for document in store.documents.values()}
    for room in held_out:
        if 2 * sum(each.chars for each in room.store.documents.values() if each.digest in seen) > room.store.chars:
            raise RootstillError(
                f"most of the held-out room {room.name} is spread over the training rooms; take it out"
            )
