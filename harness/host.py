"""What stands behind the REPL's functions."""

import asyncio
from typing import Any

from rootstill.core.files import whole_characters
from rootstill.core.hashing import digest
from rootstill.harness.journal import Journal
from rootstill.harness.memo import Memo
from rootstill.harness.polling import Polling, Polls
from rootstill.harness.review import Reviewer
from rootstill.harness.subagents import Subagents
from rootstill.harness.worker.wire import Frame
from rootstill.rooms.store import Store

MOST_JOBS = 20_000
Job = asyncio.Task[dict[str, str]]


class EpisodeHost:
    """Use it with `contextlib.aclosing`."""

    def __init__(self, store: Store, subagents: Subagents, memo: Memo, journal: Journal, part_chars: int) -> None:
        self.window = 2 * subagents.role.concurrency
        self.prompt_chars = subagents.prompt_chars
        self._store, self._subagents, self._memo, self._journal = store, subagents, memo, journal
        self._reviewer = Reviewer(store, subagents, part_chars)
        self._cell = 0
        self._jobs: list[Job] = []
        self._polling = Polling({})
        self._answers = 0
        self._blocked = 0

    async def aclose(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)

    def begin_cell(self, cell: int, polls: Polls) -> None:
        """`polls` are the answers that `ready()` gave when this cell ran before."""
        self._cell, self._polling = cell, Polling(polls)

    @property
    def polls(self) -> Polls:
        return self._polling.polls

    def effects(self) -> str:
        """A hash of what the cells have been given and have done so far."""
        return digest(self._answers, self.polls, len(self._jobs), self._memo.text)

    def raise_failure(self) -> None:
        """A server's failure in a job ends the episode, even if the root never waits for that job."""
        for job in self._jobs:
            if job.done():
                job.result()

    @property
    def waiting(self) -> bool:
        return self._blocked > 0 or self._polling.waiting

    async def answer(self, request: Frame) -> Any:
        match request:
            case {"op": "query", "prompt": str(prompt)}:
                return await self._block_on(self._subagents.query(whole_characters(prompt), self._cell))
            case {"op": "review", "instruction": str(instruction), "paths": list(paths)}:
                return self._start(whole_characters(instruction), paths)
            case {"op": "wait", "job": int(number)} if 0 <= number < len(self._jobs):
                return await self._block_on(asyncio.shield(self._jobs[number]))
            case {"op": "ready", "job": int(number)} if 0 <= number < len(self._jobs):
                ready, news = await self._polling.ready(number, self._jobs[number])
                if news:
                    self._journal.record("ready", cell=self._cell, job=number, ready=ready)
                return ready
            case {"op": "memo", "text": str(text), "section": str(section)}:
                return self._memo.append(whole_characters(text), whole_characters(section))
        raise ValueError("the harness does not understand this request")

    def _start(self, instruction: str, paths: list[Any]) -> int:
        if not all(isinstance(path, str) and path in self._store.documents for path in paths):
            raise ValueError("a path is not in the room")
        if len(instruction) > self.prompt_chars:
            raise ValueError("the instruction is too long for a sub-agent; review adds each document's text itself")
        if len(self._jobs) >= MOST_JOBS:
            raise ValueError(f"an episode may start {MOST_JOBS:,} jobs; give each job many paths")
        self._journal.record("review", cell=self._cell, job=len(self._jobs), instruction=instruction, paths=len(paths))
        self._jobs.append(asyncio.create_task(self._reviewer.review(instruction, paths, self._cell)))
        return len(self._jobs) - 1

    async def _block_on(self, work: Any) -> Any:
        self._blocked += 1
        try:
            answer = await work
        finally:
            self._blocked -= 1
        self._answers += int(digest(answer), 16)  # A sum, since answers come in any order.
        return answer
