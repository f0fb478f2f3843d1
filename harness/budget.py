"""An episode's budget of sub-agent calls and tokens."""

import asyncio
import math


class Budget:
    def __init__(self, calls: int, tokens: int | None) -> None:
        self.spent = False
        self._calls_left = calls
        self._tokens_left = tokens or math.inf
        self._reserved = 0
        self._settled = asyncio.Event()

    async def reserve(self, tokens: int) -> bool:
        """Hold the most that a call may cost. False means that the budget is spent, now and from here on."""
        while self._reserved and self._reserved + tokens > self._tokens_left and not self.spent:
            self._settled.clear()
            await self._settled.wait()  # Calls in flight usually cost less than they hold.
        self.spent = self.spent or self._calls_left < 1 or tokens > self._tokens_left
        if not self.spent:
            self._calls_left -= 1
            self._reserved += tokens
        return not self.spent

    def settle(self, reserved: int, used: int) -> None:
        self._reserved -= reserved
        self._tokens_left -= used
        self._settled.set()
