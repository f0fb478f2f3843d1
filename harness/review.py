"""`review`: one instruction, put to sub-agents for every part of some documents."""

import asyncio
import contextvars
import math
from collections.abc import Iterator
from typing import NamedTuple

from rootstill.core.concurrency import task_group
from rootstill.core.errors import PromptTooLong
from rootstill.core.roles import FEW_CHARS_PER_TOKEN
from rootstill.harness.subagents import TEMPLATE_TOKENS, Subagents
from rootstill.rooms.store import Store

SMALLEST_PART = 100


def split(data: bytes, limit: int) -> Iterator[tuple[int, int]]:
    """Yield ranges of at most `limit` bytes that tile `data`, cut at a nearby paragraph, line, sentence or word."""
    start = 0
    while len(data) - start > limit:
        end = start + limit
        for mark in (b"\n\n", b"\n", b". ", b" "):
            if (cut := data.rfind(mark, start + limit // 2, end)) >= 0:
                end = cut + len(mark)
                break
        while data[end] & 0xC0 == 0x80:  # Inside a character.
            end -= 1
        yield start, end
        start = end
    yield start, len(data)


def review_prompt(store: Store, path: str, start: int, end: int, instruction: str) -> str:
    """Write the prompt for a part of a document. The text comes first, so that a prefix cache serves any question."""
    header = f"Document: {path}" + ("" if end - start == store.documents[path].size else " (one part of it)")
    return f"{header}\n\n{store.data(path, start, end).decode().strip()}\n\n{instruction}"


class _Part(NamedTuple):
    path: str
    digest: str
    start: int
    end: int


class Reviewer:
    def __init__(self, store: Store, subagents: Subagents, part_chars: int) -> None:
        role = subagents.role
        self._store = store
        self._subagents = subagents
        self._part_chars = part_chars
        self._prompt_chars = (role.context_tokens - role.reply_tokens - TEMPLATE_TOKENS) * FEW_CHARS_PER_TOKEN

    async def review(self, instruction: str, paths: list[str], cell: int) -> dict[str, list[str]]:
        """Return each document's replies, one for each of its parts."""
        limit = self._part_size(instruction)
        parts = {path: self._parts(path, limit) for path in paths}
        all_parts = [part for path_parts in parts.values() for part in path_parts]
        tokens = sum(self._subagents.max_call_tokens(len(instruction) + part.end - part.start) for part in all_parts)
        # What is read before a budget runs out must not depend on other rollouts, so such a scan keeps its own order.
        owner = None if self._subagents.budget.plan(len(all_parts), tokens) else object()
        context = contextvars.copy_context()
        reads: dict[_Part, asyncio.Task[list[str]]] = {}

        def start(key: tuple[object, _Part]) -> asyncio.Task[list[str]]:
            part = key[1]  # Its prompt is made only now: those of a whole room would not fit in memory.
            read = self._read(instruction, part.path, part.start, part.end, cell)
            reads[part] = task = group.create_task(read, context=context)
            return task

        async with task_group() as group:
            await self._subagents.queue.scan([(owner, part) for part in all_parts], start)
        return {path: [reply for part in parts[path] for reply in reads[part].result()] for path in parts}

    def _part_size(self, instruction: str) -> int:
        """Return the size of a part. It changes in steps, so that rollouts with other instructions cut alike."""
        step = max(self._prompt_chars // 8, 1)
        left = self._prompt_chars - math.ceil(len(instruction) / step) * step
        return max(min(self._part_chars, max(left, len(instruction))), SMALLEST_PART)

    def _parts(self, path: str, limit: int) -> list[_Part]:
        document = self._store.documents[path]
        ranges = split(self._store.data(path), limit) if document.size > limit else [(0, document.size)]
        return [_Part(path, document.digest, start, end) for start, end in ranges]

    async def _read(self, instruction: str, path: str, start: int, end: int, cell: int) -> list[str]:
        prompt = review_prompt(self._store, path, start, end, instruction)
        span, asked = (self._store.documents[path].digest, start, end), {"paths": [path], "instruction": instruction}
        divisible = end - start > max(2 * SMALLEST_PART, len(instruction))
        try:
            return [await self._subagents.read(prompt, cell, span, asked, divisible)]
        except PromptTooLong:  # Figures and some scripts take more tokens than we reckoned.
            smaller = split(self._store.data(path, start, end), 2 * (end - start) // 3)
            replies = [await self._read(instruction, path, start + low, start + high, cell) for low, high in smaller]
            return [reply for part_replies in replies for reply in part_replies]
