"""Holds a review back until the room's other episodes ask for the same text, so that they read it together.

Roots' turns differ in length by many seconds. Without the wait, the first review fills the queue alone, and the
server's cache has lost much of the text before the last one reads it.
"""

import asyncio
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

CHARS_PER_SECOND = 50_000
"""A review waits a second for so much text: about twice what a GPU would take to read it again."""
LONGEST_WAIT_S = 120


class _Wait(NamedTuple):
    """Ends when every running episode has asked for `part` so many `times`."""

    episode: object
    part: Hashable
    times: int
    chars: int


class _Room:
    def __init__(self) -> None:
        self.asked: dict[object, Counter[Hashable]] = {}
        self.waits: dict[asyncio.Future[None], _Wait] = {}

    def release(self) -> None:
        for future, wait in list(self.waits.items()):
            if all(asked[wait.part] >= wait.times for asked in self.asked.values()):
                self.end(future)
        if self.waits and self.asked.keys() <= {wait.episode for wait in self.waits.values()}:
            # All wait for different text, so nobody will come. The shortest review is the likeliest to be a trial.
            self.end(min(self.waits, key=lambda future: self.waits[future].chars))

    def end(self, future: asyncio.Future[None]) -> None:
        if self.waits.pop(future, None):
            future.set_result(None)


class Siblings:
    """The episodes that are running, by room, and the parts that each has asked for."""

    def __init__(self) -> None:
        self._rooms: dict[str, _Room] = {}
        self._room_of: dict[object, _Room] = {}

    @contextmanager
    def running(self, episode: object, room_key: str) -> Iterator[None]:
        room = self._room_of[episode] = self._rooms.setdefault(room_key, _Room())
        room.asked[episode] = Counter()
        try:
            yield
        finally:
            del room.asked[episode], self._room_of[episode]
            room.release()
            if not room.asked:
                del self._rooms[room_key]

    def gather(self, episode: object, parts: Sequence[Hashable], chars: int) -> asyncio.Future[None]:
        """Return a future that is done once the episode's siblings have asked for these parts too, or time is up."""
        loop, room = asyncio.get_running_loop(), self._room_of[episode]
        asked, gathered = room.asked[episode], loop.create_future()
        asked.update(set(parts))
        # One part stands for all. Roots often try an instruction on the first few, so take a late one, and a new one.
        part = min(reversed(parts), key=asked.__getitem__, default=None)
        room.waits[gathered] = _Wait(episode, part, asked[part], chars)
        timer = loop.call_later(min(chars / CHARS_PER_SECOND, LONGEST_WAIT_S), room.end, gathered)
        gathered.add_done_callback(lambda _: timer.cancel())
        room.release()
        return gathered
