"""One episode: a root reviews a room from its REPL, or with no root the sub-agents' replies are pasted."""

import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from rootstill.core import stopwatch
from rootstill.core.config import HarnessConfig
from rootstill.core.errors import EngineError, PromptTooLong, RootstillError
from rootstill.core.records import Outcome, Status, Trajectory, Usage
from rootstill.engines.pool import Model
from rootstill.engines.token_model import TokenModel
from rootstill.harness.actions import Form
from rootstill.harness.agent import Agent, SharedState
from rootstill.harness.children import Children
from rootstill.harness.conversation import Root
from rootstill.harness.coverage import Coverage
from rootstill.harness.events import EndEvent, RoomEvent
from rootstill.harness.hook import NOTE, Halt, Hook, Update
from rootstill.harness.journal import Journal
from rootstill.harness.paste import Paste, paste_replies
from rootstill.harness.process import WorkerFailed
from rootstill.harness.prompts import followed_by, opening_messages, uses
from rootstill.harness.setup import Setup
from rootstill.harness.subagents import Readers, Subagents
from rootstill.rooms.room import Room

RULES_VERSION = 4
"""Raise this when the same replies could give another episode, or sub-agents get another prompt.

`eval` replays rollouts until its arms agree in it.
"""


@dataclass(frozen=True)
class Episode:
    outcome: Outcome
    trajectory: Trajectory
    memo: str


def action_form(config: HarnessConfig, root: Model) -> Form:
    has_tools = not isinstance(root, TokenModel) or root.format.has_tools
    if not has_tools and (config.action == "tool" or config.kind == "tools"):
        fix = "a tool loop needs another model" if config.kind == "tools" else "set harness.action=fence"
        raise RootstillError(f"the chat template of {root.role.model} has no <tool_call>; {fix}")
    if config.kind == "tools":
        return "files"
    return "tool" if has_tools and config.action != "fence" else "fence"


async def run_episode(
    room: Room, setup: Setup, root: Root, readers: Readers, seed: int, journal: Journal, hook: Hook | None = None
) -> Episode:
    """Run one episode to its end. If the setup has a root, its harness must have come through `settle_sandbox`."""
    if not setup.has_root:
        return await _run_paste(room, setup.harness, readers, seed, journal)
    config, prompt = setup.harness, setup.prompt
    assert config.sandbox != "auto"
    reading = _Reading(room, config, readers, seed, journal)
    subagents, coverage = reading.subagents, reading.coverage
    opening = opening_messages(prompt, room, root.form, config, subagents.role)
    deliverables = names if (names := room.task.several_deliverables) and uses(prompt, "deliverables") else ()
    is_question = bool(room.row) or config.prompt == "qa"
    shared = SharedState(config, journal, subagents, coverage, hook, is_question, deliverables, setup.tools)
    with stopwatch.current().paused():
        if hook and (advice := await hook(Update("start", turns_left=config.max_turns))):
            opening = followed_by(opening, NOTE.format(advice.text))
    agent = Agent(root, opening, room.store, shared, seed)
    delegate = error = None
    if config.depth == 2:
        child = Root(readers.model, action_form(config, readers.model))
        delegate = Children(room, child, shared, seed).ask
    try:
        with reading.among_siblings():
            status = await agent.run(delegate)
    except (EngineError, WorkerFailed) as failure:
        status, error = "error", str(failure)
    except Halt:
        status = "out_of_turns"
    except PromptTooLong as problem:
        raise RootstillError(
            f"the root's first prompt for {room.name} does not fit ({problem}); raise root.context_tokens"
        ) from None
    outcome = await reading.end(
        status,
        error,
        turns=len(turns := [turn for turn in agent.conversation.turns if not turn.handover]),
        repaired_turns=sum(turn.repaired and not turn.lost for turn in turns),
        malformed_turns=sum(turn.lost for turn in turns),
        handovers=agent.handovers.count,
        wrote_while_reading=agent.wrote_while_reading,
        root_usage=agent.conversation.usage,
    )
    return Episode(outcome, agent.conversation.trajectory(), agent.memo.text)


async def _run_paste(room: Room, config: HarnessConfig, readers: Readers, seed: int, journal: Journal) -> Episode:
    reading, paste, error = _Reading(room, config, readers, seed, journal), Paste(), None
    status: Status
    try:
        with reading.among_siblings():
            paste = await paste_replies(room, reading.subagents, config, seed)
        status = reading.subagents.budget.spent or "finished"
    except EngineError as failure:
        status, error = "error", str(failure)
    outcome = await reading.end(status, error, turns=0, root_usage=Usage(), replies_left_out=paste.left_out)
    return Episode(outcome, Trajectory(segments=(), turns=(), messages=()), paste.memo)


class _Reading:
    """The part of an episode that needs no root: its clock, its sub-agents and what they have read."""

    def __init__(self, room: Room, config: HarnessConfig, readers: Readers, seed: int, journal: Journal) -> None:
        self._began, self._journal, self._room_key = time.monotonic(), journal, room.store.digest
        stopwatch.RUNNING.set(stopwatch.Stopwatch())
        self.coverage = Coverage(room.store)
        journal.record(RoomEvent(store=room.store.digest, seed=seed))
        self.subagents = Subagents(readers, config, self.coverage, journal, seed)

    def among_siblings(self) -> AbstractContextManager[None]:
        """Have the reviews of the room's other episodes wait for this one's."""
        return self.subagents.queue.siblings.running(self.subagents, self._room_key)

    async def end(self, status: Status, error: str | None, **fields: Any) -> Outcome:
        """Close the journal, and return the outcome with these further fields."""
        subagents, coverage, journal = self.subagents, self.coverage, self._journal
        if not error and (error := subagents.fault()):
            status = "error"
        by_length, by_document = await coverage.shares()
        journal.record(EndEvent(status=status, error=error, folders=coverage.by_folder(), unread=coverage.unread()))
        return Outcome(
            status=status,
            error=error,
            harness_rules=RULES_VERSION,
            subagent_calls=subagents.calls,
            subagent_failures=subagents.failures,
            subagent_cut_off=subagents.cut_off,
            subagent_faults=subagents.faults,
            unplaced_faults=subagents.unplaced_faults,
            reused_replies=subagents.reused,
            coverage=by_length,
            doc_coverage=by_document,
            subagent_usage=subagents.usage,
            seconds=round(journal.earlier_s + time.monotonic() - self._began, 3),
            **fields,
        )
