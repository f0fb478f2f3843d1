"""The pipe between the harness and a worker. It carries frames: JSON objects, each after its length. Never pickles.

A frame's `prompt` follows it as plain UTF-8, because escaping a room's worth of text takes seconds.
"""

import itertools
import json
import os
import queue
import signal
import struct
import threading
from collections.abc import Sequence
from typing import Any, BinaryIO

HEADER = struct.Struct("<Ii")
"""The sizes of the JSON and of the prompt, which is -1 if there is none."""
LARGEST_FRAME = 64 << 20
Frame = dict[str, Any]


def group_name(paths: str | Sequence[str]) -> str:
    """Return the key, in a frame, of the replies about one document or a group of them."""
    return paths if isinstance(paths, str) else "\n".join(paths)


def pack(frame: Frame) -> bytes:
    rest = {key: value for key, value in frame.items() if key != "prompt"}
    data = json.dumps(rest, ensure_ascii=False).encode(errors="replace")
    prompt = frame.get("prompt", "").encode(errors="replace")
    return b"".join([HEADER.pack(len(data), len(prompt) if "prompt" in frame else -1), data, prompt])


def receive(pipe: BinaryIO) -> Frame | None:
    """Read a frame in the worker, which is sent no prompts. Return None once the harness has gone."""
    header = pipe.read(HEADER.size)
    return json.loads(pipe.read(HEADER.unpack(header)[0])) if len(header) == HEADER.size else None


INTERRUPT = signal.SIGUSR1
Answers = queue.SimpleQueue[Frame]


def value_in(answer: Frame) -> Any:
    """Return what the harness answered, or raise its error."""
    if "error" in answer:
        raise ValueError(answer["error"])
    return answer["value"]


class Link:
    """The worker's end of the pipe. Any thread may send a request and wait for its answer."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self.cells: Answers = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._waiting: dict[int, Answers] = {}
        self._ids = itertools.count()
        signal.pthread_sigmask(signal.SIG_BLOCK, [INTERRUPT])  # These threads inherit it: the signal is for the cell.
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()
        threading.Thread(target=self._write, args=(outgoing,), daemon=True).start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [INTERRUPT])

    def send(self, frame: Frame) -> None:
        if len(data := pack(frame)) > LARGEST_FRAME:
            raise ValueError(f"{len(data):,} bytes are too much for one call")
        self._outbox.put(data)

    def post(self, answers: Answers, op: str, **arguments: Any) -> int:
        """Send a request whose answer will arrive in `answers`, under the id that this returns."""
        number = next(self._ids)
        self._waiting[number] = answers
        self.send({"op": op, "id": number, **arguments})
        return number

    def ask(self, op: str, **arguments: Any) -> Any:
        answers: Answers = queue.SimpleQueue()
        self.post(answers, op, **arguments)
        return value_in(answers.get())

    def _read(self, pipe: BinaryIO) -> None:
        try:
            while (frame := receive(pipe)) is not None:
                (self._waiting.pop(frame["id"]) if "id" in frame else self.cells).put(frame)
        finally:
            os._exit(1)

    def _write(self, pipe: BinaryIO) -> None:
        try:
            while True:
                pipe.write(self._outbox.get())
                pipe.flush()
        finally:
            os._exit(1)
