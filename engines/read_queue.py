"""The one queue of sub-agent work, which orders the reads of all episodes so that they share their prefill.

A *scan* is one `review` job: reads, each of a part of a document. The scan that is due first chooses the next part, and
every other scan that waits for that part reads it at the same moment, as a database shares a table scan. A scan that
starts late thus joins the one under way, and catches up on the rest afterwards.
"""

import asyncio
import heapq
import itertools
from collections import deque
from collections.abc import AsyncIterator, Callable, Hashable, Iterable
from contextlib import asynccontextmanager
from typing import Any

from rootstill.core import stopwatch
from rootstill.engines.siblings import Siblings

Start = Callable[[Any], asyncio.Future[Any]]
"""Begins the read of a part. Its place in the queue is taken until the result is done."""


class _Scan:
    def __init__(self, parts: Iterable[Hashable], start: Start) -> None:
        self.left = dict.fromkeys(parts)
        self.order = deque(self.left)
        self.start = start
        self.started: asyncio.Future[None] = asyncio.get_running_loop().create_future()


class ReadQueue:
    def __init__(self, slots: int) -> None:
        self.siblings = Siblings()
        self._free, self._open = slots, True
        self._scans: list[tuple[int, int, _Scan]] = []  # A heap, by when each is due.
        self._waiting: dict[Hashable, dict[_Scan, None]] = {}
        self._admitted: deque[tuple[_Scan, Hashable]] = deque()
        self._singles: deque[asyncio.Future[None]] = deque()
        self._parts_chosen = 0
        self._arrivals = itertools.count()
        self._singles_turn = False

    async def scan(self, parts: Iterable[Hashable], start: Start, gathered: asyncio.Future[None] | None = None) -> None:
        """Call `start` for every part, and then return. Alone, a scan reads the parts in the order given.

        Until `gathered` is done, it only joins in the parts that other scans choose.
        """
        scan = _Scan(parts, start)
        if not scan.left:
            return
        for part in scan.left:
            self._waiting.setdefault(part, {})[scan] = None
        try:
            with stopwatch.current().paused():
                if gathered and not gathered.done():
                    gathered.add_done_callback(lambda _: self._enqueue(scan))
                else:
                    self._enqueue(scan)
                await scan.started
        finally:
            for part in scan.left:
                if (others := self._waiting.get(part)) is not None:
                    others.pop(scan, None)
                    if not others:
                        del self._waiting[part]

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Hold a slot for a call outside any scan. Such calls take turns with the scans, first come first served."""
        self._singles.append(granted := asyncio.get_running_loop().create_future())
        try:
            with stopwatch.current().paused():
                self._fill()
                await granted
            yield
        finally:
            if not granted.cancelled():
                self._release()

    def close(self) -> None:
        """Start nothing more. Otherwise each episode that is stopped would give its places to the next."""
        self._open = False

    def _enqueue(self, scan: _Scan) -> None:
        # Due when it would end if it ran alone: a short scan passes a long one, but not for ever.
        heapq.heappush(self._scans, (self._parts_chosen + len(scan.left), next(self._arrivals), scan))
        self._fill()

    def _release(self, _: object = None) -> None:
        self._free += 1
        self._fill()

    def _fill(self) -> None:
        while self._free and self._open:
            if not self._admitted:
                self._singles_turn = not self._singles_turn
                if not (self._singles and self._singles_turn):
                    self._choose_part()
            if self._admitted:
                self._start(*self._admitted.popleft())
            elif not self._singles:
                return
            elif not (single := self._singles.popleft()).cancelled():
                self._free -= 1
                single.set_result(None)

    def _choose_part(self) -> None:
        while self._scans and not self._admitted:
            scan = self._scans[0][2]
            if scan.started.done() or not scan.order:
                heapq.heappop(self._scans)
            elif (part := scan.order.popleft()) in scan.left:
                self._admitted.extend((reader, part) for reader in self._waiting.pop(part))
                self._parts_chosen += 1

    def _start(self, scan: _Scan, part: Hashable) -> None:
        if scan.started.done():  # It was cancelled.
            return
        del scan.left[part]
        self._free -= 1
        scan.start(part).add_done_callback(self._release)
        if not scan.left:
            scan.started.set_result(None)
