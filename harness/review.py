"""`review`: one instruction, put to sub-agents for every part of some documents."""

import asyncio
import contextvars
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rootstill.core.concurrency import task_group
from rootstill.core.errors import PromptTooLong
from rootstill.core.roles import FEW_CHARS_PER_TOKEN
from rootstill.harness.reply_form import ReplyForm
from rootstill.harness.subagents import TEMPLATE_TOKENS, Subagents
from rootstill.rooms.store import Store

SMALLEST_PART = 100
HEADER_CHARS = 32
"""What `review_prompt` adds to a slice, besides its path."""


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


class _Slice(NamedTuple):
    """A range of a document's bytes."""

    path: str
    digest: str
    start: int
    end: int


_Slices = tuple[_Slice, ...]


class _Part(NamedTuple):
    """What one sub-agent reads."""

    slices: _Slices
    number: str = ""
    """Such as "part 2 of 5". It is empty if there are no other parts."""


def _size(slices: Sequence[_Slice]) -> int:
    """Return the size of some text. Where there are several slices, their headers count too."""
    return sum(each.end - each.start + (len(each.path) + HEADER_CHARS) * (len(slices) > 1) for each in slices)


class Reviewer:
    def __init__(self, store: Store, subagents: Subagents, part_chars: int) -> None:
        self._store = store
        self._subagents = subagents
        self._part_chars = part_chars

    async def review(
        self, instruction: str, groups: dict[str, list[str]], cell: int, form: ReplyForm
    ) -> dict[str, list[str]]:
        """Return each group's replies, one for each of its parts. A group is one document, or several read together."""
        instruction += form.note
        limit = self._part_size(instruction, form)
        parts = {name: self._parts(_Part(tuple(map(self._whole, paths))), limit) for name, paths in groups.items()}
        all_parts = [part for group_parts in parts.values() for part in group_parts]
        tokens = sum(self._subagents.max_call_tokens(len(instruction) + _size(part.slices), form) for part in all_parts)
        # What is read before a budget runs out must not depend on other rollouts, so such a scan keeps its own order.
        owner = None if self._subagents.budget.plan(len(all_parts), tokens) else object()
        context = contextvars.copy_context()
        reads: dict[_Part, asyncio.Task[list[str]]] = {}

        def start(key: tuple[object, _Part]) -> asyncio.Task[list[str]]:
            part = key[1]  # Its prompt is made only now: those of a whole room would not fit in memory.
            reads[part] = task = group.create_task(self._read(instruction, part, cell, form), context=context)
            return task

        queue, chars = self._subagents.queue, sum(_size(part.slices) for part in all_parts)
        may_wait = not (owner or self._subagents.is_replaying)
        gathered = queue.siblings.gather(self._subagents, all_parts, chars * may_wait)
        async with task_group() as group:
            await queue.scan([(owner, part) for part in all_parts], start, gathered if may_wait else None)
        return {name: [reply for part in parts[name] for reply in reads[part].result()] for name in parts}

    def _part_size(self, instruction: str, form: ReplyForm) -> int:
        """Return the size of a part. It changes in steps, so that rollouts with other instructions cut alike."""
        role = self._subagents.role
        reply_tokens = role.model_copy(update={"max_tokens": form.max_tokens or role.max_tokens}).reply_tokens
        prompt_chars = (role.context_tokens - reply_tokens - TEMPLATE_TOKENS) * FEW_CHARS_PER_TOKEN
        step = max(prompt_chars // 8, 1)
        left = prompt_chars - math.ceil(len(instruction) / step) * step
        return max(min(self._part_chars, max(left, len(instruction))), SMALLEST_PART)

    def _whole(self, path: str) -> _Slice:
        document = self._store.documents[path]
        return _Slice(path, document.digest, 0, document.size)

    def _parts(self, whole: _Part, limit: int) -> list[_Part]:
        """Cut something into numbered parts, if it is over `limit`."""
        if _size(whole.slices) <= limit:
            return [whole]
        cuts, within = self._cut(whole.slices, limit), f" of {whole.number}" if whole.number else ""
        return [_Part(cut, f"part {number} of {len(cuts)}{within}") for number, cut in enumerate(cuts, 1)]

    def _cut(self, slices: _Slices, limit: int) -> list[_Slices]:
        """Cut the longest slice, and repeat the others beside each piece. If they are long too, go through in order."""
        longest = max(slices, key=lambda each: each.end - each.start)
        if (others := _size(slices) - _size([longest])) <= limit // 2:
            pieces = self._pieces(longest, limit - others)
            return [tuple(piece if each is longest else each for each in slices) for piece in pieces]
        cuts: list[_Slices] = []
        for piece in (piece for each in slices for piece in self._pieces(each, limit)):
            if cuts and _size([*cuts[-1], piece]) <= limit:
                cuts[-1] += (piece,)
            else:
                cuts.append((piece,))
        return cuts

    def _pieces(self, whole: _Slice, limit: int) -> list[_Slice]:
        ranges = split(self._store.data(whole.path, whole.start, whole.end), limit)
        return [whole._replace(start=whole.start + low, end=whole.start + high) for low, high in ranges]

    async def _read(self, instruction: str, part: _Part, cell: int, form: ReplyForm) -> list[str]:
        prompt = ending = f"(That was {part.number}.)\n\n{instruction}" if part.number else instruction
        for each in reversed(part.slices):
            prompt = review_prompt(self._store, each.path, each.start, each.end, prompt)
        paths, spans = [each.path for each in part.slices], [each[1:] for each in part.slices]
        asked = {"paths": paths} | ({"instruction": ending} if len(paths) == 1 else {"text": prompt})
        size = _size(part.slices)
        divisible = size > max(2 * SMALLEST_PART, len(instruction))
        shared_chars = len(prompt) - len(instruction)
        try:
            return [await self._subagents.read(prompt, cell, form, spans, asked, divisible, shared_chars)]
        except PromptTooLong:  # Figures and some scripts take more tokens than we reckoned.
            replies = [await self._read(instruction, each, cell, form) for each in self._parts(part, 2 * size // 3)]
            return [reply for part_replies in replies for reply in part_replies]
