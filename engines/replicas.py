"""The servers of one role: which of them gets a request, and asking again after a fault."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from rootstill.core import stopwatch
from rootstill.engines.http import Server, Transient

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60
GIVE_UP_S = 1800
"""No retry starts after this long, so that a server that hangs does not hold a run for hours."""
SHUNNED_S = 30
"""How long a replica that did not answer gets no requests, if there are others."""

Result = TypeVar("Result")


class Replicas:
    def __init__(self, servers: Sequence[Server], retries: int) -> None:
        self.servers = servers
        self._retries = retries
        self._shunned_until = dict.fromkeys(servers, 0.0)

    def _choose(self, affinity: int) -> Server:
        """Only the requests of a lost replica move, so the caches of the others stay useful."""
        now = time.monotonic()
        rest, position = divmod(affinity, len(self.servers))
        if self._shunned_until[home := self.servers[position]] <= now:
            return home
        if up := [server for server, until in self._shunned_until.items() if until <= now]:
            return up[rest % len(up)]
        return min(self.servers, key=self._shunned_until.__getitem__)

    async def call(self, attempt: Callable[[Server], Awaitable[Result]], affinity: int | Server) -> Result:
        """Requests with one `affinity` go to one replica, whose prefix cache then serves them all."""
        watch, deadline, failures = stopwatch.current(), time.monotonic() + GIVE_UP_S, 0
        while True:
            server, charged = affinity if isinstance(affinity, Server) else self._choose(affinity), watch.seconds
            try:
                return await attempt(server)
            except Transient as failure:
                watch.set(min(charged, watch.seconds))
                if failure.lost:
                    self._shunned_until[server] = time.monotonic() + SHUNNED_S
                backoff = min(FIRST_PAUSE_S * 2 ** min(failures, 30) * random.uniform(1, 1.5), LONGEST_PAUSE_S)
                pause, failures = max(failure.pause_s, backoff), failures + 1
                if failures > self._retries or time.monotonic() + pause > deadline:
                    raise failure.error from None
            with watch.paused():
                await asyncio.sleep(pause)
