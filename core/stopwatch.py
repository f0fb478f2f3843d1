"""An episode's own time: wall time, less what it spends in our queues or on a server's faults."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Stopwatch:
    def __init__(self) -> None:
        self._banked = 0.0
        self._since = time.monotonic()
        self._pauses = 0

    @property
    def seconds(self) -> float:
        return self._banked + (0 if self._pauses else time.monotonic() - self._since)

    def set(self, seconds: float) -> None:
        self._banked, self._since = seconds, time.monotonic()

    def pause(self) -> None:
        self.set(self.seconds)
        self._pauses += 1

    def resume(self) -> None:
        self.set(self.seconds)
        self._pauses -= 1

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.pause()
        try:
            yield
        finally:
            self.resume()


RUNNING: ContextVar[Stopwatch] = ContextVar("stopwatch")
"""An episode sets it, and every task that works for the episode inherits it."""


def current() -> Stopwatch:
    """Outside an episode, one that nobody reads."""
    return RUNNING.get(None) or Stopwatch()
