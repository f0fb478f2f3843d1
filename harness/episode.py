"""One episode: a root reviews a room from its REPL."""

import dataclasses
import time
from contextlib import aclosing
from dataclasses import dataclass

from rootstill.core.config import HarnessConfig
from rootstill.core.errors import EngineError, PromptTooLong, RootstillError
from rootstill.core.hashing import derive_seed
from rootstill.core.records import Outcome, Status, Trajectory
from rootstill.engines.pool import Model
from rootstill.engines.token_model import TokenModel
from rootstill.harness.actions import Form
from rootstill.harness.conversation import Conversation, Root, begin_conversation
from rootstill.harness.coverage import Coverage
from rootstill.harness.host import EpisodeHost
from rootstill.harness.journal import Journal
from rootstill.harness.memo import Memo
from rootstill.harness.process import WorkerFailed
from rootstill.harness.prompts import Prompt, opening_messages
from rootstill.harness.repl import Repl
from rootstill.harness.subagents import Subagents
from rootstill.rooms.room import Room

_NOTICES = {
    "empty": "Your reply was empty, so nothing ran.",
    "cut_off": "Your reply was cut off at its token limit, so nothing ran. Write less.",
    "malformed": "Your code was not in the right form, so nothing ran.",
}
_HOW_TO_ACT = {
    "tool": "To run code, call the python tool with the argument `code`.",
    "fence": "To run code, put it in a ```python block.",
}


@dataclass(frozen=True)
class Episode:
    outcome: Outcome
    trajectory: Trajectory
    memo: str


def action_form(config: HarnessConfig, root: Model) -> Form:
    has_tools = not isinstance(root, TokenModel) or root.format.has_tools
    if config.action == "tool" and not has_tools:
        raise RootstillError(f"the chat template of {root.role.model} has no <tool_call>; set harness.action=fence")
    return "tool" if has_tools and config.action != "fence" else "fence"


async def run_episode(
    room: Room, root: Root, reader: Model, config: HarnessConfig, prompt: Prompt, seed: int, journal: Journal
) -> Episode:
    """`config` must have come through `settle_sandbox`."""
    assert config.sandbox != "auto"
    began = time.monotonic()
    coverage, memo = Coverage(room.store), Memo(config.memo_chars)
    journal.record("room", store=room.store.digest, seed=seed)
    subagents = Subagents(reader, reader.role, config, coverage, journal, seed)
    conversation = begin_conversation(root, opening_messages(prompt, room, root.form, config, reader.role), journal)

    async def play(host: EpisodeHost, repl: Repl) -> Status:
        unread = ""
        for turn in range(config.max_turns):
            try:
                action = await conversation.take_turn(derive_seed(seed, turn))
            except PromptTooLong as error:
                return _out_of_context(conversation, room, error)
            if unread:
                await coverage.add_text(unread)  # Only now has the root received it.
            if action.kind == "reply":
                return "finished"
            if action.kind != "code":
                conversation.tell(f"{_NOTICES[action.kind]} {_HOW_TO_ACT[root.form]}")
                unread = ""
                continue
            host.begin_cell(turn)
            cell = await repl.run(action.code)
            journal.record("cell", cell=turn, code=action.code, **dataclasses.asdict(cell))
            host.raise_failure()
            unread = cell.output.strip("\n")
            conversation.tell(unread if unread.strip() else "[no output]", cell.failed)
            if cell.finished or subagents.budget.spent:
                return "finished"
        return "out_of_turns"

    error = None
    try:
        async with (
            aclosing(EpisodeHost(room.store, subagents, memo, journal, config.review_chars)) as host,
            aclosing(Repl(room.store, host, config, seed)) as repl,
        ):
            status = await play(host, repl)
            host.raise_failure()
            status = "out_of_budget" if subagents.budget.spent else status
    except (EngineError, WorkerFailed) as failure:
        status, error = "error", str(failure)
    journal.record("end", status=status, error=error)
    by_length, by_document = coverage.shares()
    outcome = Outcome(
        status=status,
        error=error,
        turns=len(conversation.turns),
        subagent_calls=subagents.calls,
        subagent_failures=subagents.failures,
        subagent_cut_off=subagents.cut_off,
        coverage=by_length,
        doc_coverage=by_document,
        root_usage=conversation.usage,
        subagent_usage=subagents.usage,
        seconds=round(time.monotonic() - began, 3),
    )
    return Episode(outcome, conversation.trajectory(), memo.text)


def _out_of_context(conversation: Conversation, room: Room, error: PromptTooLong) -> Status:
    if not conversation.turns:
        raise RootstillError(
            f"the root's first prompt for {room.name} does not fit ({error}); raise root.context_tokens"
        )
    return "out_of_context"
