"""One episode: a root reviews a room from its REPL."""

import dataclasses
import re
import time
from contextlib import aclosing
from dataclasses import dataclass

from rootstill.core import stopwatch
from rootstill.core.config import HarnessConfig
from rootstill.core.errors import EngineError, PromptTooLong, RootstillError
from rootstill.core.hashing import derive_seed, digest
from rootstill.core.records import Outcome, Status, Trajectory
from rootstill.engines.pool import Model
from rootstill.engines.token_model import TokenModel
from rootstill.harness.actions import Form
from rootstill.harness.conversation import Root, begin_conversation
from rootstill.harness.coverage import Coverage
from rootstill.harness.handover import Handovers
from rootstill.harness.host import EpisodeHost
from rootstill.harness.journal import Journal
from rootstill.harness.memo import Memo
from rootstill.harness.process import WorkerFailed
from rootstill.harness.prompts import Prompt, opening_messages
from rootstill.harness.repl import CellResult, Repl
from rootstill.harness.subagents import Readers, Subagents
from rootstill.rooms.room import Room

_NOTICES = {
    "empty": "Your reply was empty, so nothing ran.",
    "cut_off": "Your reply was cut off at its token limit, so nothing ran. Write less.",
    "malformed": "Your code was not in the right form, so nothing ran.",
}
_VOLATILE = re.compile(r"0x[0-9a-f]+|\d{4}-\d\d-\d\d|\d+(?:[.:]\d+)+(?:e-\d+)?|\d{10,}")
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
    room: Room, root: Root, readers: Readers, config: HarnessConfig, prompt: Prompt, seed: int, journal: Journal
) -> Episode:
    """`config` must have come through `settle_sandbox`."""
    assert config.sandbox != "auto"
    began = time.monotonic()
    stopwatch.RUNNING.set(stopwatch.Stopwatch())
    coverage, memo = Coverage(room.store), Memo(config.memo_chars)
    journal.record("room", store=room.store.digest, seed=seed)
    subagents = Subagents(readers, config, coverage, journal, seed)
    opening = opening_messages(prompt, room, root.form, config, subagents.role)
    conversation = begin_conversation(root, opening, journal, affinity=seed)
    handovers = Handovers(conversation, root.model.role, config.max_handovers, seed)

    async def play(host: EpisodeHost, repl: Repl) -> Status:
        told = unread = ""
        for turn in range(config.max_turns):
            if subagents.budget.out_of_time() and not journal.has_more_turns:
                return "timed_out"
            try:
                action = await handovers.take_turn(derive_seed(seed, turn), told)
            except PromptTooLong as error:
                if conversation.turns:
                    return "out_of_context"
                raise RootstillError(
                    f"the root's first prompt for {room.name} does not fit ({error}); raise root.context_tokens"
                ) from None
            await coverage.add_text(unread)  # Only now has the root received it.
            if action.kind == "reply":
                return "finished"
            if action.kind != "code":
                conversation.tell(told := f"{_NOTICES[action.kind]} {_HOW_TO_ACT[root.form]}")
                unread = ""
                continue
            cell = await _run_cell(action.code, turn, digest("cell", conversation.key), host, repl, journal)
            unread = cell.output.strip("\n")
            conversation.tell(told := unread if unread.strip() else "[no output]", cell.failed)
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
            status = subagents.budget.spent or status
    except (EngineError, WorkerFailed) as failure:
        status, error = "error", str(failure)
    journal.record("end", status=status, error=error)
    by_length, by_document = await coverage.shares()
    outcome = Outcome(
        status=status,
        error=error,
        turns=len(conversation.turns) - handovers.count,
        handovers=handovers.count,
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


async def _run_cell(code: str, number: int, key: str, host: EpisodeHost, repl: Repl, journal: Journal) -> CellResult:
    """If an earlier attempt ran this cell, it runs again for its variables, and is checked against the journal."""
    before = journal.recall(key)
    host.begin_cell(number, before["polls"] if before else {})
    cell = await repl.run(code, known_to_end=before is not None and not before["timed_out"])
    host.raise_failure()
    effects = digest(host.effects(), cell.failed, cell.finished, cell.timed_out)
    if (
        before
        and before["effects"] == effects
        and _VOLATILE.sub("", before["output"]) == _VOLATILE.sub("", cell.output)
    ):
        # If it printed a time or an address, the root keeps the one that it saw, or every later turn would have to be
        # sampled again.
        journal.catch_up(before)
        return dataclasses.replace(cell, output=before["output"])
    if before:
        journal.diverge(number)
    fields = {"effects": effects, "polls": host.polls, **dataclasses.asdict(cell)}
    journal.record("cell", key=key, cell=number, code=code, **fields)
    return cell
