"""A model at a REPL, turn by turn: the root, or at depth 2 a sub-agent."""

import dataclasses
import re
from contextlib import aclosing
from dataclasses import dataclass

from rootstill.core.config import HarnessConfig
from rootstill.core.errors import PromptTooLong
from rootstill.core.hashing import derive_seed, digest
from rootstill.core.messages import Message
from rootstill.core.records import Status
from rootstill.core.user_functions import UserFunction
from rootstill.harness.conversation import Handovers, Root, begin_conversation
from rootstill.harness.coverage import Coverage
from rootstill.harness.events import CellEvent
from rootstill.harness.guidance import Prose, hint, notice, turns_warning
from rootstill.harness.hook import Hook, HookRunner
from rootstill.harness.host import Delegate, EpisodeHost
from rootstill.harness.journal import Journal
from rootstill.harness.memo import Memo
from rootstill.harness.repl import CellResult, Repl
from rootstill.harness.subagents import Subagents
from rootstill.harness.tools import Tools
from rootstill.rooms.store import Store

_VOLATILE = re.compile(r"0x[0-9a-f]+|\d{4}-\d\d-\d\d|\d+(?:[.:]\d+)+(?:e-\d+)?|\d{10,}")


@dataclass(frozen=True)
class SharedState:
    """What all agents of an episode have in common."""

    config: HarnessConfig
    journal: Journal
    subagents: Subagents
    coverage: Coverage
    hook: Hook | None = None
    is_question: bool = False
    """The task asks for one answer, and not for a memo."""
    deliverables: tuple[str, ...] = ()
    """The files that the root writes by name, if there are several."""
    tools: tuple[UserFunction, ...] = ()


class Agent:
    def __init__(
        self, root: Root, opening: list[Message], store: Store, shared: SharedState, seed: int, child: bool = False
    ):
        self._form, self._store, self._shared, self._seed, self._is_child = root.form, store, shared, seed, child
        self._journal = shared.journal.of_child(seed) if child else shared.journal
        limit = shared.config.memo_chars
        self.memo = Memo(limit) if child else Memo(limit, shared.is_question, shared.deliverables)
        self.conversation = begin_conversation(root, opening, self._journal, affinity=seed)
        self.conversation.known_names.update(tool.name for tool in (() if child else shared.tools))
        self.handovers = Handovers(self.conversation, root.model.role, shared.config.max_handovers, seed)
        self.wrote_while_reading = False
        self._hooks = None
        if shared.hook and not child:
            self._hooks = HookRunner(shared.hook, shared.config.max_turns, self.memo, shared.subagents, shared.coverage)

    async def run(self, delegate: Delegate | None = None) -> Status:
        """Take turns until the agent finishes or meets a limit. Raise `PromptTooLong` if the opening is too long."""
        config, subagents = self._shared.config, self._shared.subagents
        names = "files" if self._form == "files" else "recursive" if delegate else "plain"
        tools = Tools(() if self._is_child else self._shared.tools, self._journal)
        host = EpisodeHost(self._store, subagents, self.memo, self._journal, config, delegate, self._hooks, tools)
        watched = self._hooks is not None
        async with aclosing(host), aclosing(Repl(self._store, host, config, self._seed, names, watched)) as repl:
            status = await self._run_turns(host, repl)
            host.raise_failure()
        self.wrote_while_reading = host.wrote_while_reading
        return subagents.budget.spent or status

    async def _run_turns(self, host: EpisodeHost, repl: Repl) -> Status:
        conversation, budget = self.conversation, self._shared.subagents.budget
        max_turns = self._shared.config.max_turns
        prose = Prose(self.memo, self._form, self._is_child)
        observation = output = ""
        for turn in range(max_turns):
            host.turns_left = max_turns - turn - 1
            if budget.out_of_time() and not self._journal.has_more_turns:
                return "timed_out"
            seed = derive_seed(self._seed, turn, *self._journal.branch(turn))
            try:
                action = await self.handovers.take_turn(seed, observation)
            except PromptTooLong:
                if conversation.turns:
                    return "out_of_context"
                raise
            await self._shared.coverage.add_text(output)  # Only now has the model received it.
            if self._hooks:
                self._hooks.begin_turn(conversation.last_reply)
            observation = output = ""
            failed = sent_back = finished = False
            if action.kind == "code":
                number = derive_seed(self._seed, turn) if self._is_child else turn
                cell = await self._run_cell(action.code, number, host, repl)
                prose.code_ran(cell.finished)
                output, failed, finished = cell.output.strip("\n"), cell.failed, cell.finished
                advice = "" if self._form == "files" else hint(action.code, output, failed, self._shared.config.review)
                observation = _lines(output if output.strip() else "[no output]", advice)
            elif action.kind != "reply":
                observation = notice(action, self._form)
            elif observation := prose.take(conversation.last_prose, last_turn=not host.turns_left) or "":
                conversation.relabel(-1, "no_action")
            else:
                finished = True
            if finished and prose.kept_earlier and conversation.turns[-2].action == "no_action":
                conversation.relabel(-2, "reply")
            if not finished:
                observation = _lines(observation, turns_warning(host.turns_left, max_turns))
            if self._hooks:
                observation, finished, sent_back = await self._hooks.end_turn(observation, finished)
            if observation:
                conversation.observe(observation, failed, sent_back)
            if finished or (budget.spent and action.kind == "code"):
                return "finished"
        return "out_of_turns"

    async def _run_cell(self, code: str, number: int, host: EpisodeHost, repl: Repl) -> CellResult:
        """Run a cell. If an earlier attempt ran it, replay it for its variables and check it against the journal."""
        journal, key = self._journal, digest("cell", self.conversation.key)
        earlier = journal.recall(CellEvent, key)
        host.begin_cell(number, earlier.polls if earlier else journal.polls(number))
        cell = await repl.run(code, replay=earlier is not None and not earlier.timed_out)
        host.raise_failure()
        effects = digest(host.effects(), cell.failed, cell.finished, cell.timed_out)
        stable_output = _VOLATILE.sub("", cell.output)
        if earlier and earlier.effects == effects and _VOLATILE.sub("", earlier.output) == stable_output:
            # If it printed a time or an address, the model keeps the one that it saw, or every later turn would have
            # to be sampled again.
            journal.catch_up(earlier)
            return dataclasses.replace(cell, output=earlier.output)
        if earlier:
            journal.diverge(number)
        fields = {"effects": effects, "polls": host.polls, **dataclasses.asdict(cell)}
        journal.record(CellEvent(key=key, cell=number, code=code, **fields))
        return cell


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
