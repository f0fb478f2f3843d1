"""Measure the `author` against CUAD's lawyers, on contracts whose labels it does not see.

    python benchmarks/author.py data/cuad CONFIG [key=value ...]

The contracts are the first 20 by hash of those with 6,000 to 12,000 characters, so that a CPU can read them.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from rootstill.core import load_config
from rootstill.core.config import BuildConfig, RoomsConfig
from rootstill.core.hashing import digest
from rootstill.core.progress import columns
from rootstill.pipeline.opening import for_writing
from rootstill.rooms import cuad_data
from rootstill.rooms.cuad_data import plain_name, quoted_passages, read_cuad
from rootstill.rooms.deal.cuad_terms import COLUMNS, _usable
from rootstill.rooms.deal.locating import SHORTEST_PASSAGE
from rootstill.rooms.deal.own_contracts import contract_of
from rootstill.rooms.deal.terms import Contract

COUNT, CHARS = 20, range(6000, 12_001)
Span = tuple[str, str, int, int]
"""A contract, a kind of clause, and where the passage starts and ends."""


def spans(contract: cuad_data.Contract, clauses: list[tuple[str, str]]) -> set[Span]:
    """Locate passages by their letters and digits, and leave out those that are not in the text."""
    text, quotes = plain_name(contract.text), ((kind, plain_name(passage)) for kind, passage in clauses)
    return {
        (contract.name, kind, start, start + len(quote))
        for kind, quote in quotes
        if kind in COLUMNS and len(quote) >= SHORTEST_PASSAGE and (start := text.find(quote)) >= 0
    }


def overlaps(span: Span, others: set[Span]) -> bool:
    """Say whether a passage and another of its contract and kind have half of the shorter one in common."""
    *key, start, end = span
    return any(
        2 * (min(end, high) - max(start, low)) >= min(end - start, high - low)
        for *other, low, high in others
        if other == key
    )


def terms(name: str, contract: Contract | None) -> set[tuple[str, str]]:
    return {(name, term.kind) for term in contract.terms} if contract else set()


def share(count: int, total: int) -> str:
    return f"{count}/{total}" + (f" = {count / total:.0%}" if total else "")


def main(cuad_dir: str, config: str, *overrides: str) -> None:
    short = {digest(it.text): it for it in read_cuad(Path(cuad_dir)) if len(it.text) in CHARS}
    chosen = {f"{key}.txt": short[key] for key in sorted(short)[:COUNT]}
    with tempfile.TemporaryDirectory() as folder:
        for name, contract in chosen.items():
            Path(folder, name).write_text(contract.text, encoding="utf-8")
        rooms = RoomsConfig(build=BuildConfig(kind="deal", contracts=folder))
        with for_writing(load_config(config, overrides).changed(rooms=rooms)) as experiment:
            usable, described = experiment.author().contracts, experiment.author().descriptions
    ours, theirs, our_terms, their_terms, quoted, their_usable = set(), set(), set(), set(), 0, 0
    for name, contract in chosen.items():
        parts, labelled = described[name][0], _usable(contract, Counter())
        clauses = list(dict.fromkeys(clause for part in parts for clause in part.clauses))
        labels = [(kind, it) for kind, column in COLUMNS.items() for it in quoted_passages(contract.cell(column))]
        ours, theirs = ours | spans(contract, clauses), theirs | spans(contract, labels)
        our_terms |= terms(name, contract_of(contract.text, parts, Counter()) if parts else None)
        their_terms |= terms(name, labelled)
        quoted, their_usable = quoted + len(clauses), their_usable + bool(labelled)
    our_kinds, their_kinds = ({span[:2] for span in side} for side in (ours, theirs))
    right, recalled = [it for it in ours if overlaps(it, theirs)], [it for it in theirs if overlaps(it, ours)]
    rows = [
        ("by contract and kind", our_kinds & their_kinds, our_kinds, our_kinds & their_kinds, their_kinds),
        ("by passage", right, ours, recalled, theirs),
        ("terms that rooms can use", our_terms & their_terms, our_terms, our_terms & their_terms, their_terms),
    ]
    table = [(name, share(len(a), len(b)), share(len(c), len(d))) for name, a, b, c, d in rows]
    print(columns([("", "precision", "recall"), *table]))
    print(f"Quotations that are in the text: {share(len(ours), quoted)}.")
    print(f"Usable contracts: {len(usable)} of {len(chosen)}, and {their_usable} with the lawyers' labels.")


if __name__ == "__main__":
    main(*sys.argv[1:])
