"""The worker's end of the pipe. Threads of its own do the I/O, so an interrupted cell never leaves half a frame."""

import itertools
import os
import queue
import signal
import threading
from typing import Any, BinaryIO

from rootstill.harness.worker import wire

INTERRUPT = signal.SIGUSR1
Answers = queue.SimpleQueue[wire.Frame]


class Link:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self.cells: Answers = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._waiting: dict[int, Answers] = {}
        self._ids = itertools.count()
        signal.pthread_sigmask(signal.SIG_BLOCK, [INTERRUPT])  # These threads inherit it: the signal is for the cell.
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()
        threading.Thread(target=self._write, args=(outgoing,), daemon=True).start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [INTERRUPT])

    def send(self, frame: wire.Frame) -> None:
        if len(data := wire.pack(frame)) > wire.LARGEST_FRAME:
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
        if "error" in (answer := answers.get()):
            raise ValueError(answer["error"])
        return answer["value"]

    def _read(self, pipe: BinaryIO) -> None:
        try:
            while (frame := wire.receive(pipe)) is not None:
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
