"""The pipe between the harness and a worker carries JSON objects, each after its length. Never pickles."""

import json
import struct
from typing import Any, BinaryIO

HEADER = struct.Struct("<I")
LARGEST_FRAME = 64 << 20
Frame = dict[str, Any]


def pack(frame: Frame) -> bytes:
    data = json.dumps(frame, ensure_ascii=False).encode(errors="replace")
    return HEADER.pack(len(data)) + data


def receive(pipe: BinaryIO) -> Frame | None:
    """None once the other side has gone."""
    header = pipe.read(HEADER.size)
    return json.loads(pipe.read(HEADER.unpack(header)[0])) if len(header) == HEADER.size else None
