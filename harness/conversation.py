"""The root's side of an episode, as token ids where the engine has them and as messages always."""

import abc
import bisect
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from rootstill.core.artefacts import Adapter
from rootstill.core.errors import PromptTooLong
from rootstill.core.hashing import derive_seed, digest
from rootstill.core.messages import Message, for_template, message_text
from rootstill.core.records import Trajectory, Turn, Usage
from rootstill.core.roles import RoleConfig
from rootstill.engines.chat_format import CLOSE, OPEN
from rootstill.engines.openai_chat import OpenAIModel, estimate_tokens
from rootstill.engines.pool import Model
from rootstill.engines.token_model import TokenModel
from rootstill.engines.types import Reply, Sample, ToolCall, TurnRequest
from rootstill.harness.actions import TOOL, Action, Form, read_action, up_to_invention, with_tool_calls
from rootstill.harness.bare_code import defined_names
from rootstill.harness.events import TurnEvent
from rootstill.harness.file_tools import TOOLS, read_file_action, up_to_invented_result, with_file_calls
from rootstill.harness.journal import Journal
from rootstill.harness.prompts import assistant_message, followed_by


@dataclass(frozen=True)
class Root:
    """The root as one arm runs it."""

    model: Model
    form: Form
    latest: Callable[[], Adapter] | None = None
    """A function that returns the newest adapter. RL sets it, and it is called before each turn."""

    def adapter_now(self) -> Adapter | None:
        return self.latest() if self.latest else self.model.adapter


class Conversation(abc.ABC):
    def __init__(self, root: Root, opening: list[Message], journal: Journal, affinity: int) -> None:
        self.turns: list[Turn] = []
        self.usage = Usage()
        self.key = ""
        """A hash of all that the root was given for its last turn."""
        self.known_names: set[str] = set()
        """What the root's cells have defined, and the user's tools."""
        self._root, self._opening, self._journal, self._affinity = root, opening, journal, affinity
        self._tools = {"tool": [TOOL], "files": TOOLS, "fence": []}[root.form]
        self._closed_segments: list[tuple[list[Message], list[int]]] = []
        self._messages = list(opening)
        self._ids: list[int] = []
        self._calls: tuple[ToolCall, ...] = ()
        self._version: int | None = None
        self._seen = 0  # How many of the messages the root has been given or has written.

    async def take_turn(self, seed: int, max_tokens: int) -> Action:
        """Sample the root's next turn and return what it asks for. Raise `PromptTooLong` if its context is full."""
        reply, logprobs = await self._sample(self._request(seed, max_tokens))
        form = self._root.form
        if kept := up_to_invented_result(reply) if form == "files" else up_to_invention(reply, form):
            reply, logprobs = kept, self._forget(len(reply.text) - len(kept.text), logprobs)
        reply = self._with_calls(reply)
        action = read_file_action(reply) if form == "files" else read_action(reply, form, self.known_names)
        self.known_names |= defined_names(action.code)
        self._calls = reply.tool_calls if action.kind == "code" and self._tools else ()
        repaired = action.repaired or kept is not None
        self._add(reply, Turn(stop=reply.stop, action=action.kind, repaired=repaired, logprobs=logprobs))
        return action

    async def write_note(self, request: str, seed: int, max_tokens: int) -> str:
        """Answer the root's last turn with `request` instead, and take its reply as text. No code in it runs."""
        observations = self._messages[self._seen :]
        del self._messages[self._seen :]
        self._answer(request)
        try:
            reply, logprobs = await self._sample(self._request(seed, max_tokens))
        except BaseException:
            self._messages[self._seen :] = observations
            raise
        reply, self._calls = self._with_calls(reply), ()
        turn = Turn(stop=reply.stop, action="reply", handover=True, logprobs=logprobs)
        if reply.stop == "length" or reply.tool_calls or not reply.text.strip():
            flaw = "cut_off" if reply.stop == "length" else "malformed" if reply.tool_calls else "empty"
            turn = turn.model_copy(update={"action": flaw})
        self._add(reply, turn)
        return str(self._messages[-1]["content"]).strip() or reply.reasoning.strip()

    def begin_segment(self, text: str) -> None:
        """Start again from the opening messages, with `text` after them."""
        self._closed_segments.append((self._messages, self._ids))
        self._messages = followed_by(self._opening, text)
        self._ids, self._seen = [], 0

    @property
    def last_reply(self) -> str:
        return message_text(self._messages[self._seen - 1])

    @property
    def last_prose(self) -> str:
        """The root's last reply, without its reasoning and calls."""
        return str(self._messages[self._seen - 1]["content"])

    def relabel(self, position: int, action: Literal["reply", "no_action"]) -> None:
        """Record what a turn of prose turned out to be: part of the root's answer, or a turn with no action."""
        self.turns[position] = self.turns[position].model_copy(update={"action": action})

    def observe(self, text: str, code_failed: bool = False, sent_back: bool = False) -> None:
        """Answer the root's last turn with `text`, and record how that turn went."""
        self.turns[-1] = self.turns[-1].model_copy(update={"code_failed": code_failed, "sent_back": sent_back})
        self._answer(text)

    def trajectory(self) -> Trajectory:
        messages: list[Message] = []
        starts, segments = [], []
        for segment_messages, ids in [*self._closed_segments, (self._messages, self._ids)]:
            starts.append(len(messages))
            messages += segment_messages
            if ids:
                segments.append(tuple(ids))
        return Trajectory(
            segments=tuple(segments),
            turns=tuple(self.turns),
            messages=tuple(messages),
            message_starts=tuple(starts),
            tools=tuple(self._tools),
        )

    @abc.abstractmethod
    def next_prompt_tokens(self) -> int: ...

    @abc.abstractmethod
    def tokens_of(self, text: str) -> int:
        """Return how many tokens it takes to answer a turn with `text`."""

    @abc.abstractmethod
    async def _sample(self, request: TurnRequest) -> tuple[Reply, tuple[float, ...]]: ...

    def _with_calls(self, reply: Reply) -> Reply:
        """Move a reply's calls out of its text, where no server has done so."""
        return reply

    def _forget(self, chars: int, logprobs: tuple[float, ...]) -> tuple[float, ...]:
        """Take the last sample's end out of the conversation's tokens, and return the logprobs of the rest."""
        return logprobs

    def _request(self, seed: int, max_tokens: int) -> TurnRequest:
        return TurnRequest(
            seed, self._root.model.role.temperature, max_tokens, self._affinity, self._root.adapter_now()
        )

    def _add(self, reply: Reply, turn: Turn) -> None:
        # A server may refuse a history with a broken call in it, so that one is kept as text.
        unused = "".join(f"\n{call.name}({call.arguments})" for call in reply.tool_calls if not self._calls)
        self._messages.append(assistant_message(reply.text + unused, self._calls, reply.reasoning))
        self._seen = len(self._messages)
        end = len(self._ids)
        place = {"segment": len(self._closed_segments), "start": end - len(turn.logprobs), "end": end}
        self.turns.append(turn.model_copy(update={**place, "version": self._version}))
        self.usage = self.usage.plus(*reply.tokens)

    def _answer(self, text: str) -> None:
        if self._answering_role() == "user":
            self._messages.append({"role": "user", "content": text})
            return
        for position, call in enumerate([call.id for call in self._calls] or ["none"]):
            content = "This ran in one cell with the call before it." if position else text
            self._messages.append({"role": "tool", "tool_call_id": call, "content": content})

    def _answering_role(self) -> str:
        return "tool" if self._calls else "user"


class ChatConversation(Conversation):
    """A conversation in messages, with a chat server. Its token counts are estimates."""

    _counted = 0
    """The server's count of the conversation up to its last reply."""

    def next_prompt_tokens(self) -> int:
        counted = self._counted if self._seen else 0
        return max(estimate_tokens(self._messages), counted + estimate_tokens(self._messages[self._seen :]))

    def tokens_of(self, text: str) -> int:
        return 2 * estimate_tokens([{"content": text}])

    async def _sample(self, request: TurnRequest) -> tuple[Reply, tuple[float, ...]]:
        model = self._root.model
        assert isinstance(model, OpenAIModel)
        self.key = digest(self._messages, request.seed, request.temperature)
        if (event := self._journal.recall(TurnEvent, self.key)) and event.reply:
            calls = tuple(ToolCall(**call) for call in event.reply["tool_calls"])
            reply = dataclasses.replace(Reply(**event.reply), tool_calls=calls)
        else:
            reply = await model.chat(self._messages, request, self._tools)
            said = dataclasses.asdict(reply)
            self._journal.record(TurnEvent(key=self.key, turn=len(self.turns), tokens=reply.tokens, reply=said))
        self._counted = reply.prompt_tokens + reply.reply_tokens
        return reply, ()


class TokenConversation(Conversation):
    """A conversation in token ids: a prompt is the last one, its sample and the new messages. None is encoded twice."""

    def __init__(self, root: Root, opening: list[Message], journal: Journal, affinity: int) -> None:
        super().__init__(root, opening, journal, affinity)
        assert isinstance(root.model, TokenModel)
        self._model = root.model

    def next_prompt_tokens(self) -> int:
        return len(self._ids) + len(self._new_ids())

    def tokens_of(self, text: str) -> int:
        answer = self._model.format.follow_up((), [{"role": "user", "content": text}], self._model.role.thinking)
        return len(answer) + 32  # A tool's answer has a longer frame.

    async def _sample(self, request: TurnRequest) -> tuple[Reply, tuple[float, ...]]:
        prompt = self._ids + self._new_ids()
        self.key = digest(prompt, request.seed, request.temperature)
        if event := self._journal.recall(TurnEvent, self.key):
            sample = Sample(tuple(event.ids), tuple(event.logprobs), event.stop, event.cached_tokens)
            self._version = event.version
        else:
            sample = await self._model.take_turn(prompt, request)
            self._version = request.adapter.version if request.adapter else None
            tokens = (len(prompt), len(sample.ids), sample.cached_tokens)
            fields = {"tokens": tokens, "version": self._version, **dataclasses.asdict(sample)}
            self._journal.record(TurnEvent(key=self.key, turn=len(self.turns), **fields))
        self._ids = [*prompt, *sample.ids]
        return self._model.read(prompt, sample), sample.logprobs

    def _with_calls(self, reply: Reply) -> Reply:
        parse = with_file_calls if self._root.form == "files" else with_tool_calls
        return parse(reply, len(self.turns)) if self._tools else reply

    def _forget(self, chars: int, logprobs: tuple[float, ...]) -> tuple[float, ...]:
        chat, start = self._model.format, len(self._ids) - len(logprobs)
        sampled = self._ids[start:]
        kept = (text := chat.reply_text(sampled))[: len(text) - chars]
        count = bisect.bisect(range(len(sampled)), False, key=lambda end: chat.decode(sampled[:end]).startswith(kept))
        del self._ids[start + count :]
        return logprobs[:count]

    def _new_ids(self) -> list[int]:
        chat, thinking = self._model.format, self._model.role.thinking
        if not self._ids:
            return chat.prompt([for_template(message) for message in self._messages], self._tools, thinking)
        turn = self.turns[-1]
        sampled = self._ids[turn.start :]
        text = chat.decode(sampled)
        opened = chat.opens_reasoning(self._ids[: turn.start]) or text.lstrip().startswith(OPEN)
        closing = chat.close_reasoning if turn.stop == "length" and opened and CLOSE not in text else []
        return closing + chat.follow_up(sampled, self._messages[self._seen :], thinking)

    def _answering_role(self) -> str:
        called = self._tools and self.turns[-1].action == "code"  # A repaired call gets a tool's answer too.
        return self._model.format.role_after(self._ids, "tool" if called else "user")


def begin_conversation(root: Root, opening: list[Message], journal: Journal, affinity: int) -> Conversation:
    kind = TokenConversation if isinstance(root.model, TokenModel) else ChatConversation
    return kind(root, opening, journal, affinity)


HANDOVER_REQUEST = (
    "Your context is nearly full. Write a hand-over to yourself, with no code: what is done, which variables hold "
    "what, and what is left. You will go on from it alone, with the REPL, the memo and the result of your last turn."
)
RESUMPTION = """\
You have begun this task already, and your context filled. The REPL and the memo are as you left them. Your hand-over:

{note}

The result of your last turn:

{result}"""


class Handovers:
    """A turn-taker that keeps space for a hand-over: a note from which the root goes on when its context is full."""

    def __init__(self, conversation: Conversation, role: RoleConfig, max_count: int, seed: int) -> None:
        self.count = 0
        self._conversation, self._role, self._max_count, self._seed = conversation, role, max_count, seed
        self._note_tokens = min(role.max_tokens, role.context_tokens // 8)
        self._turn_tokens = min(role.max_tokens, role.context_tokens // 4)
        self._reserve = self._note_tokens + conversation.tokens_of(HANDOVER_REQUEST)
        self._opening_tokens = conversation.next_prompt_tokens()
        self._has_turn = False

    async def take_turn(self, seed: int, observation: str) -> Action:
        """Take the turn after `observation`, handing over first if need be. Raise `PromptTooLong` if none can help."""
        if self._would_help(observation) and self._spare_tokens() < self._turn_tokens:
            await self._hand_over(observation)
        try:
            return await self._turn(seed)
        except PromptTooLong:  # Where the server tokenises, our count is an estimate.
            if not (self._has_turn and self.count < self._max_count):
                raise
        await self._hand_over(observation)
        return await self._turn(seed)

    def _spare_tokens(self) -> int:
        return self._role.context_tokens - self._conversation.next_prompt_tokens() - self._reserve

    def _would_help(self, observation: str) -> bool:
        """Return whether a hand-over is allowed, and a new segment would be shorter than this one."""
        if not self._has_turn or self.count >= self._max_count:
            return False
        fresh = self._opening_tokens + self._reserve + self._conversation.tokens_of(observation)
        is_shorter = fresh < self._conversation.next_prompt_tokens()
        return is_shorter or (self._spare_tokens() < 0 and fresh < self._role.context_tokens)

    async def _turn(self, seed: int) -> Action:
        limit = self._role.max_tokens
        if self.count < self._max_count:
            limit = min(limit, max(self._spare_tokens(), self._turn_tokens))
        action = await self._conversation.take_turn(seed, limit)
        self._has_turn = True
        return action

    async def _hand_over(self, observation: str) -> None:
        seed = derive_seed(self._seed, "handover", self.count)
        note = await self._conversation.write_note(HANDOVER_REQUEST, seed, self._note_tokens)
        self._conversation.begin_segment(RESUMPTION.format(note=note or "[none]", result=observation))
        self.count += 1
        self._has_turn = False
