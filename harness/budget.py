"""An episode's budget of sub-agent calls, tokens and time."""

import asyncio
import math
from typing import Literal

from rootstill.core import stopwatch
from rootstill.core.config import HarnessConfig


class Budget:
    def __init__(self, config: HarnessConfig) -> None:
        self.spent: Literal["out_of_budget", "timed_out"] | None = None
        self._calls_left = self._calls_unpromised = config.max_subagent_calls
        self._tokens_left = self._tokens_unpromised = config.max_subagent_tokens or math.inf
        self._seconds = config.max_seconds or math.inf
        self._whole = self._calls_left, self._tokens_left
        self._reserved = 0
        self._settled = asyncio.Event()

    def out_of_time(self) -> bool:
        return stopwatch.current().seconds > self._seconds

    def half_left(self) -> bool:
        """Whether all that was done so far could be done again."""
        calls, tokens = self._whole
        in_time = 2 * stopwatch.current().seconds <= self._seconds
        return in_time and 2 * self._calls_left >= calls and 2 * (self._tokens_left - self._reserved) >= tokens

    def promise(self, calls: int, tokens: int) -> bool:
        """Whether these calls, with all that were promised before, are sure to fit."""
        self._calls_unpromised -= calls
        self._tokens_unpromised -= tokens
        return self._calls_unpromised >= 0 and self._tokens_unpromised >= 0

    async def reserve(self, tokens: int, paid_for: bool = False) -> bool:
        """Hold the most that a call may cost. False means that the budget is spent, now and from here on."""
        while self._reserved and self._reserved + tokens > self._tokens_left and not self.spent:
            self._settled.clear()
            await self._settled.wait()  # Calls in flight usually cost less than they hold.
        if not self.spent and (self._calls_left < 1 or tokens > self._tokens_left):
            self.spent = "out_of_budget"
        if not self.spent and not paid_for and self.out_of_time():
            self.spent = "timed_out"
        if not self.spent:
            self._calls_left -= 1
            self._reserved += tokens
        return not self.spent

    def settle(self, reserved: int, used: int, more_calls: int = 0) -> None:
        self._calls_left -= more_calls
        self._reserved -= reserved
        self._tokens_left -= used
        self._settled.set()
