"""Finds near copies, and passages in common, among many texts, in time that grows with their length."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rootstill.core.hashing import digest_bytes
from rootstill.rooms.sketches import Sketch, passages_of, sketch_of

INDEXED = 32
"""How many of a sketch's shingles are looked up in the others."""
CANDIDATES = 4
"""How many texts each is compared with. Copies of copies join one group, so one hit is enough."""
LEAST_PASSAGES = 6
"""Texts have a part in common if they share this many passages, or about a page. Less is a standard clause."""


def first_copies(texts: Iterable[bytes]) -> list[int]:
    """Return for each text the index of the first one that it is a near copy of, directly or through others.

    That is its own index if there is none. Texts that are too short for a sketch must have the same words.
    """
    first, sketches, by_words = [], {}, dict[str, int]()
    for index, text in enumerate(texts):
        if sketch := sketch_of(text):
            sketches[index] = sketch
            first.append(index)
        else:
            first.append(by_words.setdefault(digest_bytes(b" ".join(text.strip().split(None, 10_000))), index))

    def find(index: int) -> int:
        while first[index] != index:
            first[index] = first[first[index]]
            index = first[index]
        return index

    for one, other in _candidates(sketches) if sketches else ():
        if (roots := sorted({find(one), find(other)}))[1:] and sketches[one].is_near_copy(sketches[other]):
            first[roots[1]] = roots[0]
    return [find(index) for index in range(len(first))]


def _candidates(sketches: dict[int, Sketch]) -> Iterator[tuple[int, int]]:
    """Pair each text with the few earlier ones that have most of its hashes. A rare hash counts for more."""
    indexed = [
        it.shingles[:INDEXED] if it.figures is None else np.append(it.shingles[:INDEXED], it.figures[: INDEXED // 2])
        for it in sketches.values()
    ]
    numbers = np.repeat(np.array(list(sketches), np.uint64), list(map(len, indexed)))
    entries = np.sort(np.concatenate(indexed).astype(np.uint64) << 32 | numbers)
    hashes, owners = entries >> 32, entries & 0xFFFFFFFF
    repeats = np.flatnonzero(hashes[1:] == hashes[:-1]) + 1
    holders = hashes.searchsorted(hashes[repeats], "right") - hashes.searchsorted(hashes[repeats])
    pairs, votes = np.unique(owners[repeats] << 32 | owners[repeats - 1], return_inverse=True)
    pairs = pairs[np.lexsort((-np.bincount(votes, 1 / holders), pairs >> 32))]
    later = (pairs >> 32).astype(np.int64)
    is_among_best = np.arange(len(pairs)) - later.searchsorted(later) < CANDIDATES
    has_enough = np.bincount(owners[repeats].astype(np.int64))[later] >= INDEXED // 6
    return (divmod(pair, 1 << 32) for pair in pairs[is_among_best & has_enough].tolist())


def common_parts(texts: Iterable[bytes]) -> Sequence[dict[int, float]]:
    """Return for each text the numbered parts that others have too, word for word, with the share that each makes.

    A *part* is all the passages that the very same texts have. Where texts are documents joined together, it is one of
    those documents.
    """
    if not (passages := [passages_of(text) for text in texts]):
        return []
    hashes, owners = np.concatenate(passages), np.repeat(np.arange(len(passages)), list(map(len, passages)))
    _, passage, holders = np.unique(hashes, return_inverse=True, return_counts=True)
    holder_sets = np.zeros(len(holders), np.uint64)  # A set of texts is known by the sum of their random numbers.
    np.add.at(
        holder_sets, passage, np.random.default_rng(0).integers(2**63, size=len(passages), dtype=np.uint64)[owners]
    )
    _, part, lengths = np.unique(holder_sets, return_inverse=True, return_counts=True)
    is_common = ((holders > 1) & (lengths[part] >= LEAST_PASSAGES))[passage]
    parts: dict[int, dict[int, float]] = defaultdict(dict)
    for pair in np.unique(owners[is_common] << 32 | part[passage[is_common]]).tolist():
        owner, number = divmod(pair, 1 << 32)
        parts[owner][number] = int(lengths[number]) / len(passages[owner])
    return [parts[owner] for owner in range(len(passages))]
