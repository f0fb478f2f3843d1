"""Depth 2: sub-agents with a REPL of their own, which may delegate in turn."""

import asyncio
import dataclasses
from collections import Counter

from rootstill.core.concurrency import queued
from rootstill.core.errors import PromptTooLong
from rootstill.core.hashing import derive_seed, digest
from rootstill.harness.agent import Agent, SharedState
from rootstill.harness.conversation import Root
from rootstill.harness.events import AnswerEvent
from rootstill.harness.prompts import load_prompt, opening_messages
from rootstill.harness.subagents import failure_reply
from rootstill.rooms.room import Room

MAX_CONCURRENT = 8
"""How many children of one episode may run at once. There is a limit because each has a process."""


class Children:
    def __init__(self, room: Room, model: Root, shared: SharedState, seed: int) -> None:
        self._room, self._model, self._shared, self._seed = room, model, shared, seed
        self._prompt = load_prompt("child")
        self._slots = asyncio.Semaphore(MAX_CONCURRENT)
        self._asked: Counter[str] = Counter()

    async def ask(self, task: str, paths: list[str], cell: int) -> str:
        """Run a child and return what it wrote. Its turns count as sub-agent calls, against the episode's budget."""
        shared, key = self._shared, digest(cell, task, paths)
        seed = derive_seed(self._seed, key, self._asked[key])
        self._asked[key] += 1
        brief = self._room.task.model_copy(update={"instructions": task})
        room = dataclasses.replace(self._room, task=brief, store=self._room.store.only(paths))
        opening = opening_messages(self._prompt, room, self._model.form, shared.config, shared.subagents.role)
        child = Agent(self._model, opening, room.store, shared, seed, child=True)
        async with queued(self._slots):
            if not await shared.subagents.budget.reserve(0, paid_for=True):
                return failure_reply("the episode's budget is spent")
            try:
                status = await child.run()
            except PromptTooLong:
                shared.subagents.count_turns(1, child.conversation.usage, failure=True)
                return failure_reply("the task is too long for a sub-agent")
        await shared.coverage.add_text(task)
        last = child.conversation.trajectory().messages[-1]
        reply = child.memo.text.strip() or (str(last["content"]).strip() if last["role"] == "assistant" else "")
        failed = status != "finished" or not reply
        shared.subagents.count_turns(len(child.conversation.turns), child.conversation.usage, failed)
        if not reply:
            reply = failure_reply(f"it wrote nothing, and ended as {status}")
        elif failed:
            reply += f"\n[sub-agent ended as {status}]"
        shared.journal.record(AnswerEvent(key=digest("answer", seed), cell=cell, preview=task[:120], reply=reply))
        return reply
