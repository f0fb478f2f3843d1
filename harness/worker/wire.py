"""The pipe between the harness and a worker carries JSON objects, each after its length. Never pickles.

A frame's `prompt` follows it as plain UTF-8, because escaping a room's worth of text takes seconds.
"""

import json
import struct
from typing import Any, BinaryIO

HEADER = struct.Struct("<Ii")
"""The sizes of the JSON and of the prompt, which is -1 if there is none."""
LARGEST_FRAME = 64 << 20
Frame = dict[str, Any]


def pack(frame: Frame) -> bytes:
    rest = {key: value for key, value in frame.items() if key != "prompt"}
    data = json.dumps(rest, ensure_ascii=False).encode(errors="replace")
    prompt = frame.get("prompt", "").encode(errors="replace")
    return b"".join([HEADER.pack(len(data), len(prompt) if "prompt" in frame else -1), data, prompt])


def receive(pipe: BinaryIO) -> Frame | None:
    """For the worker, which is sent no prompts. None once the harness has gone."""
    header = pipe.read(HEADER.size)
    return json.loads(pipe.read(HEADER.unpack(header)[0])) if len(header) == HEADER.size else None
