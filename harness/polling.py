"""`job.ready()`, whose answers depend on timing, and so are recorded and given again in a replay."""

import asyncio
import time
from collections import Counter
from typing import Any

BUSY_S = 0.01
"""A job that is asked about again this soon is answered after a pause, so that a spinning cell holds nobody up."""

Polls = dict[str, tuple[int, bool]]
"""By job: how often a cell was told no, and whether it was then told yes."""


class Polling:
    """For one cell."""

    def __init__(self, script: Polls) -> None:
        self._script = script
        self._noes: Counter[str] = Counter()
        self._answers: dict[str, bool] = {}
        self._asked: dict[asyncio.Task[Any], float] = {}

    @property
    def polls(self) -> Polls:
        return {name: (self._noes[name], answer) for name, answer in self._answers.items()}

    @property
    def waiting(self) -> bool:
        return any(not job.done() for job in self._asked)

    async def ready(self, number: int, job: asyncio.Task[Any]) -> tuple[bool, bool]:
        """The answer, and whether it is news to the cell."""
        name, last = str(number), self._asked.get(job, 0.0)
        noes, then_yes = self._script.get(name, (0, False))
        self._asked[job] = last
        if self._noes[name] < noes:
            ready = False
        else:
            if not job.done() and (then_yes or time.monotonic() - last < BUSY_S):
                await asyncio.wait([job], timeout=None if then_yes else BUSY_S)
            ready = job.done()
        self._asked[job] = time.monotonic()
        self._noes[name] += not ready
        news, self._answers[name] = self._answers.get(name) != ready, ready
        return ready, news
