"""Which rooms share documents, judged by their text and never by their names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.rooms.room import Room
from rootstill.rooms.store import Store

SHARED_ONE_IN = 10
"""The threshold: two rooms overlap if a tenth of the smaller one is in both. Less is taken for standard forms."""


def _overlapping_pairs(stores: Sequence[Store]) -> Iterator[tuple[int, int]]:
    """Yield the indices of stores that share text, lower first. Equal stores are paired only with the first of them."""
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
        for other, chars in shared.items():
            if chars * SHARED_ONE_IN >= min(sizes[other], sizes[index]) > 0:
                yield other, index


def _pairs_sharing_a_contract(rooms: Sequence[Room]) -> Iterator[tuple[int, int]]:
    """Yield the indices of rooms that share even one real contract, whole or as an excerpt."""
    first: dict[str, int] = {}
    for index, room in enumerate(rooms):
        for name in room.task.rootstill.contracts:
            if first.setdefault(name, index) != index:
                yield first[name], index


def families(rooms: Sequence[Room], by_contract: bool = True) -> list[list[Room]]:
    """Group the rooms that are joined by any chain of shared documents.

    Without `by_contract`, rooms that were built from a pool of real contracts are joined only if they are equal. They
    are drawn independently, and would otherwise all be one family.
    """
    parent = list(range(len(rooms)))

    def find(index: int) -> int:
        while parent[index] != index:
            index = parent[index]
        return index

    contract_pairs = _pairs_sharing_a_contract(rooms) if by_contract else ()
    for low, high in (*_overlapping_pairs([room.store for room in rooms]), *contract_pairs):
        drawn = rooms[low].task.rootstill.contracts and rooms[high].task.rootstill.contracts
        if by_contract or not drawn or rooms[low].store.digest == rooms[high].store.digest:
            parent[find(high)] = find(low)
    members = defaultdict(list)
    for index, room in enumerate(rooms):
        members[find(index)].append(room)
    return list(members.values())


def split_rooms(rooms: Sequence[Room], eval_share: float, seed: int = 0) -> tuple[list[Room], list[Room]]:
    """Split rooms into `(train, held out)`, by their text alone and not by their names or order."""

    def rank(family: list[Room]) -> str:
        return min(digest(seed, sorted(doc.digest for doc in room.store.documents.values())) for room in family)

    if len(ranked := sorted(families(rooms), key=rank)) < 2:
        raise RootstillError(f"all {len(rooms)} tasks share documents, so none can be held out; add other rooms")
    count = min(max(round(eval_share * len(ranked)), 1), len(ranked) - 1)
    held_out = {room.name for family in ranked[:count] for room in family}
    return [room for room in rooms if room.name not in held_out], [room for room in rooms if room.name in held_out]


def check_held_out(
    train: Sequence[Room], held_out: Sequence[Room], also: Mapping[str, Store] | None = None, side: str = "eval"
) -> None:
    """Refuse a held-out room that shares documents with `train`, or with the stores in `also`, by room name."""
    unseen, other = ("held-out", "training") if side == "eval" else (side, "training or held-out")
    trained = [*((room.name, room.store) for room in train), *(also or {}).items()]
    pairs = list(_overlapping_pairs([*(store for _, store in trained), *(room.store for room in held_out)]))
    shift = len(trained) - len(train)
    contract_pairs = _pairs_sharing_a_contract([*train, *held_out])
    pairs += [(low, high + shift) for low, high in contract_pairs if low < len(train) <= high]
    for low, high in pairs:
        if low < len(trained) <= high:
            raise RootstillError(
                f"the {unseen} room {held_out[high - len(trained)].name} shares documents with the {other} room "
                f"{trained[low][0]}; take it out of one side, or build held-out rooms with --split eval"
            )
    seen = {document.digest for _, store in trained for document in store.documents.values()}
    for room in held_out:
        seen_chars = sum(document.chars for document in room.store.documents.values() if document.digest in seen)
        if 2 * seen_chars > room.store.chars:
            raise RootstillError(f"most of the {unseen} room {room.name} is spread over the {other} rooms; take it out")
