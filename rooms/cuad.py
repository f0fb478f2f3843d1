"""Rooms of CUAD's real contracts, with criteria from its lawyers' labels."""

import random
from pathlib import Path

from rootstill.core.errors import RootstillError
from rootstill.core.hashing import derive_seed
from rootstill.core.privacy import mask_above, mask_within
from rootstill.core.records import Split
from rootstill.rooms.building import Draft, criteria_for, room_sizes, write_rooms
from rootstill.rooms.cuad_data import COLUMNS, CREDIT, Contract, plain_name, read_cuad
from rootstill.rooms.scoring import instructions
from rootstill.rooms.task import Built, Check

HELD_OUT_ONE_IN = 4
SHORTEST_CLAUSE = 60
"""The fewest characters in an excerpt. A shorter passage is usually a heading or a defined term, and shows nothing."""


def build_cuad_rooms(
    cuad_dir: Path,
    out: Path,
    count: int,
    docs: tuple[int, int],
    *,
    seed: int = 0,
    split: Split = "train",
    max_chars: int | None = None,
    tuning: bool = False,
) -> list[Path]:
    """Write `count` task folders below `out`. Whatever the seeds, the two splits share no contract and no filer.

    With `tuning`, both splits come from the training side, so that choosing settings leaves the held-out side unseen.
    """
    sides, copies = _sides(cuad_dir, tuning)
    pool = sides[split]
    if max_chars:
        pool = _excerpts(pool, max_chars)
        if split == "train":  # Different filers use the same boilerplate.
            held_out = {plain_name(contract.text) for contract in _excerpts(sides["eval"], max_chars)}
            pool = [contract for contract in pool if plain_name(contract.text) not in held_out]
    usable = [contract for contract in pool if contract.name not in copies]
    labelled = [contract for contract in usable if contract.clauses]
    if docs[1] > len(usable) or not labelled:
        raise RootstillError(
            f"the {split} side of {cuad_dir} has {len(usable)} usable contracts, {len(labelled)} with a label; "
            "ask for smaller rooms"
        )

    def room(rng: random.Random, size: int) -> Draft:
        chosen = rng.sample(pool, size)
        if any(contract.name in copies for contract in chosen):
            chosen = rng.sample(usable, size)
        if not any(contract.clauses for contract in chosen):
            chosen[0] = rng.choice(labelled)
        # CUAD's own file names give some labels away ("Non-Competition Agreement").
        contracts = {f"contract-{number:03d}.txt": contract for number, contract in enumerate(chosen, 1)}
        checks = [Check(document=path, kind=kind) for path, contract in contracts.items() for kind in contract.clauses]
        documents = {path: contract.text for path, contract in contracts.items()}
        return Draft(
            title="Contract review",
            instructions=instructions(tuple(COLUMNS)),
            documents=documents,
            criteria=criteria_for(checks, documents),
            built=Built(kinds=tuple(COLUMNS), contracts=tuple(contract.name for contract in chosen), credit=CREDIT),
        )

    mask = mask_within(cuad_dir) | mask_above(cuad_dir, out)
    return write_rooms(out, room_sizes(count, docs, seed, split), seed, split, room, mask)


def contracts_for(cuad_dir: Path, split: Split, tuning: bool = False) -> list[Contract]:
    """Return one split's contracts, with no text twice. The split is by filer, whose contracts repeat each other."""
    sides, copies = _sides(cuad_dir, tuning)
    return [contract for contract in sides[split] if contract.name not in copies]


def _sides(cuad_dir: Path, tuning: bool) -> tuple[dict[Split, list[Contract]], set[str]]:
    """Deal the filers into folds by a hash of their names. Fold 0 is held out; for tuning, fold 1 stands in for it.

    Also name the near copies of a held-out fold's contracts in other folds, since two companies may file one contract.
    """
    from rootstill.rooms.near_copies import first_copies  # numpy loads only where text is compared.

    contracts = {contract.text: contract for contract in read_cuad(cuad_dir)}.values()
    training = 2 if tuning else 1  # All the folds from this one on count as one.
    folds = [min(derive_seed("cuad", contract.filer) % HELD_OUT_ONE_IN, training) for contract in contracts]
    groups = first_copies(contract.text.encode(errors="replace") for contract in contracts)
    lowest = dict(sorted(zip(groups, folds, strict=True), reverse=True))
    sides: dict[Split, list[Contract]] = {
        "train": [contract for contract, fold in zip(contracts, folds, strict=True) if fold == training],
        "eval": [contract for contract, fold in zip(contracts, folds, strict=True) if fold == training - 1],
    }
    return sides, {it.name for it, fold, group in zip(contracts, folds, groups, strict=True) if fold > lowest[group]}


def _excerpts(contracts: list[Contract], max_chars: int) -> list[Contract]:
    return [short for contract in contracts if (short := excerpt(contract, max_chars))]


def excerpt(contract: Contract, max_chars: int) -> Contract | None:
    """Return a short contract whole, or else one labelled passage with every label on it; None if no passage fits."""
    if len(contract.text) <= max_chars:
        return contract
    flat = " ".join(contract.text.split())
    spans = [
        (kind, start, start + len(passage))
        for kind, passages in contract.clauses.items()
        for passage in passages
        if (start := flat.find(passage)) >= 0
    ]
    longest = {kind: (start, end) for kind, start, end in sorted(spans, key=lambda span: span[2] - span[1])}
    fitting = sorted(span for span in longest.values() if SHORTEST_CLAUSE <= span[1] - span[0] <= max_chars)
    if not fitting:
        return None
    low, high = random.Random(contract.name).choice(fitting)
    clauses: dict[str, list[str]] = {}
    for kind, start, end in spans:
        if 2 * (min(end, high) - max(start, low)) >= min(end - start, high - low):
            clauses.setdefault(kind, []).append(flat[max(start, low) : min(end, high)])
    return Contract(contract.name, flat[low:high], clauses)
