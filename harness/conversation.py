"""The root's side of an episode, as token ids where the engine has them and as messages always."""

import abc
import dataclasses
import json
from dataclasses import dataclass

from rootstill.core.hashing import digest
from rootstill.core.records import Message, Trajectory, Turn, Usage
from rootstill.engines.openai_chat import OpenAIModel
from rootstill.engines.pool import Model
from rootstill.engines.reasoning import CLOSE, OPEN
from rootstill.engines.token_model import TokenModel
from rootstill.engines.types import Adapter, Reply, Sample, ToolCall
from rootstill.harness.actions import TOOL, Action, Form, read_action, with_tool_calls
from rootstill.harness.journal import Journal
from rootstill.harness.prompts import assistant_message


@dataclass(frozen=True)
class Root:
    """The root as one arm runs it."""

    model: Model
    form: Form
    temperature: float
    adapter: Adapter | None = None


class Conversation(abc.ABC):
    def __init__(self, root: Root, opening: list[Message], journal: Journal) -> None:
        self.turns: list[Turn] = []
        self.usage = Usage()
        self._root, self._journal = root, journal
        self._tools = [TOOL] if root.form == "tool" else []
        self._messages = list(opening)
        self._ids: list[int] = []
        self._calls: tuple[ToolCall, ...] = ()

    async def take_turn(self, seed: int) -> Action:
        """Raises `PromptTooLong` when the root's context is full."""
        reply, logprobs = await self._sample(seed)
        action = read_action(reply, self._root.form)
        self._calls = reply.tool_calls if action.kind == "code" and self._tools else ()
        # A server may refuse a history with a broken call in it, so that one is kept as text.
        unused = "".join(f"\n{call.name}({call.arguments})" for call in reply.tool_calls if not self._calls)
        self._messages.append(assistant_message(reply.text + unused, self._calls, reply.reasoning))
        end = len(self._ids)
        self.turns.append(
            Turn(stop=reply.stop, action=action.kind, start=end - len(logprobs), end=end, logprobs=logprobs)
        )
        self.usage = self.usage.plus(reply.prompt_tokens, reply.reply_tokens)
        return action

    def tell(self, text: str, code_failed: bool = False) -> None:
        """Answer the root's last turn."""
        self.turns[-1] = self.turns[-1].model_copy(update={"code_failed": code_failed})
        if self._answering_role() == "user":
            self._messages.append({"role": "user", "content": text})
            return
        for position, call in enumerate([call.id for call in self._calls] or ["none"]):
            content = "This ran in one cell with the call before it." if position else text
            self._messages.append({"role": "tool", "tool_call_id": call, "content": content})

    def trajectory(self) -> Trajectory:
        segments = (tuple(self._ids),) if self._ids else ()
        return Trajectory(segments=segments, turns=tuple(self.turns), messages=tuple(self._messages))

    def _answering_role(self) -> str:
        return "tool" if self._calls else "user"

    @abc.abstractmethod
    async def _sample(self, seed: int) -> tuple[Reply, tuple[float, ...]]: ...


class ChatConversation(Conversation):
    async def _sample(self, seed: int) -> tuple[Reply, tuple[float, ...]]:
        model = self._root.model
        assert isinstance(model, OpenAIModel)
        key = digest(self._messages, seed, self._root.temperature)
        if event := self._journal.recall(key):
            calls = tuple(ToolCall(**call) for call in event["reply"]["tool_calls"])
            return Reply(**event["reply"] | {"tool_calls": calls}), ()
        reply = await model.chat(self._messages, seed, self._root.temperature, self._tools)
        self._journal.record("turn", key=key, turn=len(self.turns), reply=dataclasses.asdict(reply))
        return reply, ()


class TokenConversation(Conversation):
    """Each prompt is the last one, the ids sampled after it, and the new messages. Nothing is encoded twice."""

    def __init__(self, root: Root, opening: list[Message], journal: Journal) -> None:
        super().__init__(root, opening, journal)
        assert isinstance(root.model, TokenModel)
        self._model = root.model
        self._encoded = 0  # How many of the messages are in the ids.

    async def _sample(self, seed: int) -> tuple[Reply, tuple[float, ...]]:
        root, prompt = self._root, self._ids + self._new_ids()
        key = digest(prompt, seed, root.temperature)
        if event := self._journal.recall(key):
            sample = Sample(tuple(event["ids"]), tuple(event["logprobs"]), event["stop"])
        else:
            sample = await self._model.take_turn(prompt, seed, root.temperature, root.adapter)
            self._journal.record("turn", key=key, turn=len(self.turns), **dataclasses.asdict(sample))
        self._ids, self._encoded = [*prompt, *sample.ids], len(self._messages) + 1
        reply = self._model.read(prompt, sample)
        return with_tool_calls(reply, len(self.turns)) if self._tools else reply, sample.logprobs

    def _new_ids(self) -> list[int]:
        chat, thinking = self._model.format, self._model.role.thinking
        if not self.turns:
            return chat.prompt([_for_template(message) for message in self._messages], self._tools, thinking)
        turn = self.turns[-1]
        sampled = self._ids[turn.start :]
        text = chat.decode(sampled)
        opened = chat.opens_reasoning(self._ids[: turn.start]) or text.lstrip().startswith(OPEN)
        closing = chat.close_reasoning if turn.stop == "length" and opened and CLOSE not in text else []
        return closing + chat.follow_up(sampled, self._messages[self._encoded :], thinking)

    def _answering_role(self) -> str:
        return self._model.format.role_after(self._ids, super()._answering_role())


def _for_template(message: Message) -> Message:
    """Chat templates take a call's arguments as an object, where the HTTP API takes a string."""
    calls = [
        call | {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
        for call in message.get("tool_calls", ())
    ]
    return message | {"tool_calls": calls} if calls else message


def begin_conversation(root: Root, opening: list[Message], journal: Journal) -> Conversation:
    return (TokenConversation if isinstance(root.model, TokenModel) else ChatConversation)(root, opening, journal)
