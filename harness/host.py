"""The harness's side of the REPL's functions: it answers what a cell asks for."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from rootstill.core.config import HarnessConfig
from rootstill.core.files import whole_characters
from rootstill.core.hashing import digest
from rootstill.harness.events import OverlapEvent, ReadyEvent, RemainingEvent, ReviewEvent
from rootstill.harness.file_tools import Deliverables
from rootstill.harness.hook import HookRunner, Wave
from rootstill.harness.journal import Journal, Polls
from rootstill.harness.memo import Memo
from rootstill.harness.reply_form import ReplyForm, requested_form
from rootstill.harness.review import Reviewer
from rootstill.harness.subagents import Subagents
from rootstill.harness.tools import Tools
from rootstill.harness.worker.link import Frame, group_name
from rootstill.rooms.store import Store

BUSY_S = 0.01
"""The pause before answering a cell that polls a job again this soon, so that a spinning cell holds nobody up."""


class Polling:
    """The answers to one cell's `ready()` calls. A replayed cell gets those in `script`, from its earlier run."""

    def __init__(self, script: Polls) -> None:
        self._script = script
        self._times_not_ready: Counter[str] = Counter()
        self._answers: dict[str, bool] = {}
        self._asked: dict[asyncio.Task[Any], float] = {}

    @property
    def polls(self) -> Polls:
        return {name: (self._times_not_ready[name], answer) for name, answer in self._answers.items()}

    @property
    def waiting(self) -> bool:
        return any(not job.done() for job in self._asked)

    async def ready(self, number: int, job: asyncio.Task[Any]) -> tuple[bool, bool]:
        """Return whether a job is ready, and whether that answer is news to the cell."""
        name = str(number)
        last = self._asked.setdefault(job, 0.0)
        noes, then_yes = self._script.get(name, (0, False))
        if self._times_not_ready[name] < noes:
            ready = False
        else:
            if not job.done() and (then_yes or time.monotonic() - last < BUSY_S):
                await asyncio.wait([job], timeout=None if then_yes else BUSY_S)
            ready = job.done()
        self._asked[job] = time.monotonic()
        self._times_not_ready[name] += not ready
        news = self._answers.get(name) != ready
        self._answers[name] = ready
        return ready, news


MAX_REVIEW_JOBS = 20_000
ReviewJob = asyncio.Task[dict[str, list[str]]]
Delegate = Callable[[str, list[str], int], Awaitable[str]]
"""A function that takes a task, its documents and the cell, and returns the answer of a sub-agent with a REPL."""


class EpisodeHost:
    """The server of one agent's requests: sub-agent calls, review jobs and the memo. Close it with `aclosing`."""

    def __init__(
        self,
        store: Store,
        subagents: Subagents,
        memo: Memo,
        journal: Journal,
        config: HarnessConfig,
        delegate: Delegate | None,
        hooks: HookRunner | None,
        tools: Tools,
    ) -> None:
        self.tools = {name: function.description for name, function in tools.functions.items()}
        self._tools = tools
        self.window = 2 * subagents.role.concurrency
        self.prompt_chars = subagents.prompt_chars
        self._store, self._subagents, self._memo, self._journal = store, subagents, memo, journal
        self._reviewer = Reviewer(store, subagents, config.review_chars)
        self._has_review = config.review
        self._deliverables = Deliverables(config.memo_chars, memo)
        self._delegate, self._hooks = delegate, hooks
        self.wrote_while_reading = False
        self.turns_left = config.max_turns
        self._most_reads = 2 * config.max_subagent_calls
        self._cell = self._reads_asked = self._budget_reads = 0
        self._jobs: list[ReviewJob] = []
        self._polling = Polling({})
        self._answers_hash = 0
        self._blocked = 0

    async def aclose(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)

    def begin_cell(self, cell: int, polls: Polls) -> None:
        """Start on a cell. `polls` are the answers that `ready()` gave when it ran before."""
        self._cell, self._polling = cell, Polling(polls)

    @property
    def polls(self) -> Polls:
        return self._polling.polls

    def effects(self) -> str:
        """Return a hash of what the cells have been given and have done so far."""
        return digest(self._answers_hash, self.polls, len(self._jobs), self._memo.text)

    def raise_failure(self) -> None:
        """Raise a server's failure in any job, so that it ends the episode even if the root never waits for it."""
        for job in self._jobs:
            if job.done():
                job.result()

    @property
    def waiting(self) -> bool:
        return self._blocked > 0 or self._polling.waiting

    async def answer(self, request: Frame) -> Any:
        match request:
            case {"op": "query", "prompt": str(prompt)}:
                form = self._form(request)
                return await self._block_on(self._subagents.query(whole_characters(prompt), self._cell, form))
            case {"op": "review", "instruction": str(instruction), "paths": list(paths)} if self._has_review:
                return self._start_review(whole_characters(instruction), paths, self._form(request))
            case {"op": "wait", "job": int(number)} if 0 <= number < len(self._jobs):
                return await self._block_on(self._joined_replies(number))
            case {"op": "parts", "job": int(number)} if 0 <= number < len(self._jobs):
                return await self._block_on(asyncio.shield(self._jobs[number]))
            case {"op": "ready", "job": int(number)} if 0 <= number < len(self._jobs):
                ready, news = await self._polling.ready(number, self._jobs[number])
                if news:
                    self._journal.record(ReadyEvent(cell=self._cell, job=number, ready=ready))
                return ready
            case {"op": "memo", "text": str(text), "section": str(section)}:
                write = self._memo.revise if request.get("replace") else self._memo.append
                write(whole_characters(text), whole_characters(section), str(request.get("file", "")))
                return self._note_overlap()
            case {"op": "conclude", "text": str(text)}:
                return self._memo.conclude(whole_characters(text))
            case {"op": "tool", "name": str(name), "arguments": list(values), "keywords": dict(named)} if (
                name in self.tools
            ):
                result = await self._tools.call(name, values, named, self._cell, self._blocking)
                self._answers_hash += int(digest(result), 16)
                return result
            case {"op": "read_memo", "section": str(section)}:
                return self._memo.read(section, str(request.get("file", "")))
            case {"op": "remaining"}:
                return self._remaining()
            case {"op": "delegate", "task": str(task), "paths": list(paths)} if self._delegate:
                self._check_paths(paths)
                return await self._block_on(self._delegate(whole_characters(task), paths, self._cell))
            case {
                "op": "wave",
                "instruction": str(text),
                "size": int(size),
                "failed": int(failed),
                "replies": list(replies),
                "returns": int() | None as returns,
            } if self._hooks:
                wave = Wave(whole_characters(text), size, failed, tuple(map(whole_characters, map(str, replies))))
                with self._blocking():  # It stays out of `effects`, so that a replay may have a hook or none.
                    return await self._hooks.report_wave(wave, returns)
            case {"op": "put", "path": str(path), "text": str(text)}:
                return self._deliverables.write(path, whole_characters(text))
            case {"op": "get", "path": str(path)}:
                if path not in self._deliverables.files:
                    raise ValueError("there is no such file; `glob` lists the room's")
                return self._deliverables.files[path]
        raise ValueError("the harness does not understand this request")

    async def _joined_replies(self, job: int) -> dict[str, str]:
        return {path: "\n\n".join(parts) for path, parts in (await asyncio.shield(self._jobs[job])).items()}

    def _remaining(self) -> dict[str, float]:
        """Return what is left of the turns and the budget. That depends on timing, so a replay is told the same."""
        self._budget_reads += 1
        key = digest("remaining", self._cell, self._budget_reads)
        left = {"turns": self.turns_left, **self._subagents.budget.left()}
        return (
            self._journal.recall(RemainingEvent, key) or self._journal.record(RemainingEvent(key=key, left=left))
        ).left

    def _note_overlap(self) -> None:
        """Note a write to the memo while jobs run. In a replay they end at once, so the journal says if they ran."""
        if self.wrote_while_reading or not self._jobs:
            return
        key = digest("overlap", self._cell)
        if self._journal.recall(OverlapEvent, key) or not all(job.done() for job in self._jobs):
            self.wrote_while_reading = True
            self._journal.record(OverlapEvent(key=key))

    def _check_paths(self, paths: list[Any]) -> None:
        if not all(isinstance(path, str) and path in self._store.documents for path in paths):
            raise ValueError("a path is not in the room")

    def _form(self, request: Frame) -> ReplyForm:
        return requested_form(request, self._subagents.role.context_tokens)

    def _start_review(self, instruction: str, entries: list[Any], form: ReplyForm) -> int:
        """Start a job, and return its number. Each entry is a path, or a list of paths to be read together."""
        groups = [entry if isinstance(entry, list) and entry else [entry] for entry in entries]
        self._check_paths(paths := [path for group in groups for path in group])
        if len(instruction) > self.prompt_chars:
            raise ValueError("the instruction is too long for a sub-agent; review adds each document's text itself")
        if len(self._jobs) >= MAX_REVIEW_JOBS:
            raise ValueError(f"an episode may start {MAX_REVIEW_JOBS:,} jobs; give each job many paths")
        if self._reads_asked > self._most_reads:  # Holding on to more jobs would take memory, and none could be read.
            self._subagents.budget.spent = "out_of_budget"
            raise ValueError("these jobs ask for far more calls than the budget has; without `paths`, each reads all")
        self._reads_asked += len(paths)
        self._journal.record(
            ReviewEvent(cell=self._cell, job=len(self._jobs), instruction=instruction, paths=len(paths))
        )
        named = {group_name(group): list(dict.fromkeys(group)) for group in groups}
        self._jobs.append(asyncio.create_task(self._reviewer.review(instruction, named, self._cell, form)))
        return len(self._jobs) - 1

    @contextlib.contextmanager
    def _blocking(self) -> Iterator[None]:
        self._blocked += 1
        try:
            yield
        finally:
            self._blocked -= 1

    async def _block_on(self, work: Any) -> Any:
        with self._blocking():
            answer = await work
        self._answers_hash += int(digest(answer), 16)  # A sum, since answers come in any order.
        return answer
