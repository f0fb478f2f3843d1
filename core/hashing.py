"""Content hashes and derived seeds. Stored runs depend on both, so neither may change."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

_ENCODER = json.JSONEncoder(sort_keys=True)


def digest_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def digest(*parts: object) -> str:
    """A hash of JSON-serialisable values."""
    return digest_bytes(_ENCODER.encode(parts).encode())


def derive_seed(*parts: object) -> int:
    """A 31-bit seed, which every server and generator accepts."""
    return int(digest(*parts), 16) % 2**31


def episode_digest(segments: Sequence[Sequence[int]], messages: Sequence[dict[str, Any]], memo: str) -> str:
    """Hash what a root saw and wrote, without the ids of its calls, which a server draws at random."""
    said = [(each["content"], [call["function"] for call in each.get("tool_calls", ())]) for each in messages]
    return digest(segments, said, memo)
