"""`rooms generate`: deal rooms on built-in contracts, which need no data, or the `mini` preset."""

import math
import random
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal

from rootstill.core.errors import RootstillError
from rootstill.core.records import Split
from rootstill.core.roles import CHARS_PER_TOKEN
from rootstill.rooms.building import room_sizes, write_rooms
from rootstill.rooms.deal.background import CONTRACT_SHARE, MOST_USES
from rootstill.rooms.deal.builder import Pool, build_deal_rooms
from rootstill.rooms.deal.built_in import built_in_contracts
from rootstill.rooms.deal.cuad_terms import cuad_pool
from rootstill.rooms.deal.terms import Contract
from rootstill.rooms.mini import mini_room

Preset = Literal["default", "mini"]
MAX_ROOM_TOKENS = 100_000_000
PAPER_TOKENS = 225
"""About the mean length of a document that is not a contract."""
LEAST_POOL = 60


def generate_rooms(
    out: Path,
    count: int,
    docs: tuple[int, int],
    *,
    seed: int = 0,
    split: Split = "train",
    preset: Preset = "default",
    doc_tokens: int = 1000,
    office: bool = False,
    cuad_dir: Path | None = None,
    cuad_share: float = 0.1,
    skip: Collection[str] = (),
) -> list[Path]:
    """Write `count` task folders below `out`, but for those in `skip`, with from `docs[0]` to `docs[1]` documents each.

    `doc_tokens` is the mean length of a generated document, as far as a contract can be shortened. With `cuad_dir`,
    about `cuad_share` of a room's documents are real contracts.
    """
    if preset == "mini":
        if office or cuad_dir:
            raise RootstillError("the mini preset has neither Office files nor real contracts; use the default preset")
        return write_rooms(out, room_sizes(count, docs, seed, split), seed, split, mini_room, skip=skip)
    if not 0 < docs[1] * doc_tokens <= MAX_ROOM_TOKENS:
        raise RootstillError(f"a room holds up to {MAX_ROOM_TOKENS:,} tokens; ask for fewer or shorter documents")
    chars = round(CHARS_PER_TOKEN * (doc_tokens - (1 - CONTRACT_SHARE) * PAPER_TOKENS) / CONTRACT_SHARE)
    pool = cuad_pool(cuad_dir, split, out) if cuad_dir and cuad_share else Pool((), "the built-in contracts")
    share = min(1.0, cuad_share / CONTRACT_SHARE)

    def fresh(room_seed: int, size: int) -> list[Contract]:
        own = max(LEAST_POOL, round(size * CONTRACT_SHARE / (MOST_USES - 1)))
        real = random.Random(room_seed).sample(pool.contracts, min(len(pool.contracts), math.ceil(own * share)))
        return real + built_in_contracts(
            split, room_seed, round(len(real) * (1 - share) / share) if real else own, chars
        )

    mixed = replace(pool, contracts=(), fresh=fresh)
    return build_deal_rooms(mixed, out, count, docs, seed=seed, split=split, office=office, skip=skip)
