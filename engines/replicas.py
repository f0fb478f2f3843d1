"""The servers of one role: which of them gets a request, and asking again after a fault."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rootstill.core import stopwatch
from rootstill.core.errors import EngineError
from rootstill.engines.http import Server, Transient

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60
GIVE_UP_S = 1800
"""No retry starts after this long, so that a server that hangs does not hold a run for hours."""
SHUNNED_S = 30
"""How long a replica that is down gets no requests, if there are others. Then one request at a time tries it."""
STRIKES = 3
"""A replica that fails this many requests in a row is down."""

Result = TypeVar("Result")


@dataclass
class _Health:
    strikes: int = 0
    shunned_until: float = 0.0
    on_trial: bool = False
    busy_until: float = 0.0
    """From `Retry-After`."""


class Replicas:
    def __init__(self, servers: Sequence[Server], retries: int) -> None:
        self.servers = servers
        self._retries = retries
        self._health = {server: _Health() for server in servers}

    def _choose(self, affinity: int, failures: int) -> Server:
        """Only the requests of a lost replica move, so the caches of the others stay useful."""
        now = time.monotonic()
        rest, position = divmod(affinity + failures // 2, len(self.servers))
        up = [server for server, each in self._health.items() if each.shunned_until <= now and not each.on_trial]
        if self.servers[position] in up:
            return self.servers[position]
        return up[rest % len(up)] if up else min(self.servers, key=lambda each: self._health[each].shunned_until)

    async def call(self, attempt: Callable[[Server], Awaitable[Result]], affinity: int | Server) -> Result:
        """Requests with one `affinity` go to one replica, whose prefix cache then serves them all."""
        watch, deadline, failures = stopwatch.current(), time.monotonic() + GIVE_UP_S, 0
        while True:
            server = affinity if isinstance(affinity, Server) else self._choose(affinity, failures)
            if (busy_until := self._health[server].busy_until) > deadline:
                raise EngineError(f"{server.url} asks us to wait {busy_until - time.monotonic():.0f} s")
            if busy_until > time.monotonic():
                with watch.paused():
                    await asyncio.sleep(busy_until - time.monotonic())
            charged = watch.seconds
            try:
                return await self._try(attempt, server)
            except Transient as failure:
                watch.set(min(charged, watch.seconds))
                pause = min(FIRST_PAUSE_S * 2 ** min(failures, 30) * random.uniform(1, 1.5), LONGEST_PAUSE_S)
                failures += 1
                if failures > self._retries or time.monotonic() + max(pause, failure.pause_s) > deadline:
                    raise failure.error from None
            with watch.paused():
                await asyncio.sleep(pause)

    async def _try(self, attempt: Callable[[Server], Awaitable[Result]], server: Server) -> Result:
        health = self._health[server]
        if trial := health.strikes >= STRIKES and not health.on_trial:
            health.on_trial = True
        try:
            result = await attempt(server)
        except Transient as failure:
            health.busy_until = max(health.busy_until, time.monotonic() + failure.pause_s)
            health.strikes += STRIKES if failure.lost else not failure.pause_s
            if health.strikes >= STRIKES:
                health.shunned_until = time.monotonic() + SHUNNED_S
            raise
        finally:
            health.on_trial &= not trial
        health.strikes, health.shunned_until = 0, 0.0
        return result
