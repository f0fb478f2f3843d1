"""One episode: a root reviews a room from its REPL."""

import time
from dataclasses import dataclass

from rootstill.core import stopwatch
from rootstill.core.config import HarnessConfig
from rootstill.core.errors import EngineError, PromptTooLong, RootstillError
from rootstill.core.records import Outcome, Trajectory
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
    """Run one episode to its end. The setup's harness must have come through `settle_sandbox`."""
    config, prompt = setup.harness, setup.prompt
    assert config.sandbox != "auto"
    began = time.monotonic()
    stopwatch.RUNNING.set(stopwatch.Stopwatch())
    coverage = Coverage(room.store)
    journal.record(RoomEvent(store=room.store.digest, seed=seed))
    subagents = Subagents(readers, config, coverage, journal, seed)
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
        status = await agent.run(delegate)
    except (EngineError, WorkerFailed) as failure:
        status, error = "error", str(failure)
    except Halt:
        status = "out_of_turns"
    except PromptTooLong as problem:
        raise RootstillError(
            f"the root's first prompt for {room.name} does not fit ({problem}); raise root.context_tokens"
        ) from None
    if not error and (error := subagents.fault()):
        status = "error"
    by_length, by_document = await coverage.shares()
    journal.record(EndEvent(status=status, error=error, folders=coverage.by_folder(), unread=coverage.unread()))
    outcome = Outcome(
        status=status,
        error=error,
        harness_rules=RULES_VERSION,
        turns=len(turns := [turn for turn in agent.conversation.turns if not turn.handover]),
        repaired_turns=sum(turn.repaired and not turn.lost for turn in turns),
        malformed_turns=sum(turn.lost for turn in turns),
        handovers=agent.handovers.count,
        subagent_calls=subagents.calls,
        subagent_failures=subagents.failures,
        subagent_cut_off=subagents.cut_off,
        subagent_faults=subagents.faults,
        unplaced_faults=subagents.unplaced_faults,
        reused_replies=subagents.reused,
        uncollected_reads=agent.uncollected_reads,
        coverage=by_length,
        doc_coverage=by_document,
        wrote_while_reading=agent.wrote_while_reading,
        root_usage=agent.conversation.usage,
        subagent_usage=subagents.usage,
        seconds=round(journal.earlier_s + time.monotonic() - began, 3),
    )
    return Episode(outcome, agent.conversation.trajectory(), agent.memo.text)
