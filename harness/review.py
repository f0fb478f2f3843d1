"""`review`: one instruction, put to sub-agents for every part of some documents."""

import asyncio
from collections.abc import Iterator

from rootstill.core.errors import PromptTooLong
from rootstill.harness.subagents import FEW_CHARS_PER_TOKEN, Subagents
from rootstill.rooms.store import Store

SMALLEST_PART = 100
TEMPLATE_TOKENS = 100


def split(data: bytes, limit: int) -> Iterator[tuple[int, int]]:
    """Ranges of at most `limit` bytes that tile `data`, cut at a nearby paragraph, line, sentence or word."""
    start = 0
    while len(data) - start > limit:
        end = start + limit
        for mark in (b"\n\n", b"\n", b". ", b" "):
            if (found := data.rfind(mark, start + limit // 2, end)) >= 0:
                end = found + len(mark)
                break
        while data[end] & 0xC0 == 0x80:  # Inside a character.
            end -= 1
        yield start, end
        start = end
    yield start, len(data)


class Reviewer:
    def __init__(self, store: Store, subagents: Subagents, part_chars: int) -> None:
        role = subagents.role
        self._store = store
        self._subagents = subagents
        self._part_chars = part_chars
        self._prompt_chars = (role.context_tokens - role.reply_tokens - TEMPLATE_TOKENS) * FEW_CHARS_PER_TOKEN
        self._window = asyncio.Semaphore(role.concurrency)  # Prompts are made as they are needed, not for a whole room.

    async def review(self, instruction: str, paths: list[str], cell: int) -> dict[str, str]:
        limit = max(
            min(self._part_chars, self._prompt_chars - len(instruction)), min(len(instruction), self._part_chars)
        )
        parts: dict[str, list[asyncio.Task[str]]] = {path: [] for path in paths}
        try:
            async with asyncio.TaskGroup() as group:
                for path in parts:
                    for start, end in split(self._store.data(path), max(limit, SMALLEST_PART)):
                        await self._window.acquire()
                        parts[path].append(task := group.create_task(self._read(instruction, path, start, end, cell)))
                        task.add_done_callback(lambda _: self._window.release())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return {path: "\n\n".join(task.result() for task in tasks) for path, tasks in parts.items()}

    async def _read(self, instruction: str, path: str, start: int, end: int, cell: int) -> str:
        document, data = self._store.documents[path], self._store.data(path, start, end)
        # The text comes first, so that a server's prefix cache serves every instruction about it.
        header = f"Document: {path}" + ("" if len(data) == document.size else " (one part of it)")
        prompt = f"{header}\n\n{data.decode().strip()}\n\n{instruction}"
        divisible = len(data) > max(2 * SMALLEST_PART, len(instruction))
        try:
            return await self._subagents.call(prompt, cell, (document.digest, start, end), divisible)
        except PromptTooLong:  # Figures and some scripts take more tokens than we reckoned.
            smaller = split(data, 2 * len(data) // 3)
            return "\n\n".join(
                [await self._read(instruction, path, start + low, start + high, cell) for low, high in smaller]
            )
