"""The `openai` engine: any chat-completions server, with no tokenizer on our side."""

import asyncio
import copy
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rootstill.core.artefacts import Adapter
from rootstill.core.concurrency import queued
from rootstill.core.errors import EngineError, PromptTooLong
from rootstill.core.messages import Message
from rootstill.core.redaction import redact
from rootstill.core.roles import CHARS_PER_TOKEN, RoleConfig
from rootstill.engines.chat_completion import Json, join_chunks, read_odds, read_reply
from rootstill.engines.chat_format import Tool
from rootstill.engines.http import STREAMING, Replicas, Server
from rootstill.engines.markers import escape_markers, restore_markers
from rootstill.engines.refusals import Silent, Transient, WantsCompletionTokens
from rootstill.engines.types import Odds, Reply, TurnRequest, with_extra_body

MOST_TOP_LOGPROBS = 20
Result = TypeVar("Result")


def estimate_tokens(messages: Sequence[Message]) -> int:
    chars = sum(len(str(message.get(key) or "")) for message in messages for key in ("content", "tool_calls"))
    return chars // CHARS_PER_TOKEN


@dataclass
class Dialect:
    """What has been learnt about how a role's server wants to be asked."""

    wants_completion_tokens: bool = False
    """It refuses `max_tokens`, and takes `max_completion_tokens`."""
    needs_streaming: bool = False
    """A whole reply took longer than `timeout_s`, and then came as a stream."""


class OpenAIModel:
    """A role's model behind a chat-completions API."""

    adapter = None

    def __init__(self, replicas: Replicas, role: RoleConfig, dialect: Dialect | None = None) -> None:
        self.role = role
        self._replicas = replicas
        self._dialect = dialect or Dialect()
        self._slots = asyncio.Semaphore(role.concurrency)

    def using(self, role: RoleConfig, adapter: Adapter | None) -> "OpenAIModel":
        """Return a view that decodes as an arm's `role` does, within the same concurrency."""
        assert adapter is None
        view = copy.copy(self)
        view.role = role
        return view

    async def ask(
        self, prompt: str, seed: int, affinity: int = 0, schema: str | None = None, shared_chars: int = 0
    ) -> Reply:
        request = TurnRequest(seed, self.role.temperature, self.role.max_tokens, affinity, schema=schema)
        return await self.chat([{"role": "user", "content": prompt}], request)

    async def chat(self, messages: Sequence[Message], turn: TurnRequest, tools: Sequence[Tool] = ()) -> Reply:
        # Settings at their default are left out, since some APIs refuse the very names.
        fields = self.role.model_dump(include={"top_p", "top_k", "presence_penalty"}, exclude_defaults=True)
        if tools:
            fields["tools"] = list(tools)
        if turn.schema:
            named_schema = {"name": "reply", "strict": True, "schema": json.loads(turn.schema)}
            fields["response_format"] = {"type": "json_schema", "json_schema": named_schema}
        if self.role.thinking is not None:
            fields["chat_template_kwargs"] = {"enable_thinking": self.role.thinking}
        return restore_markers(await self._complete(messages, turn, fields, read_reply))

    async def odds(self, question: str, affinity: int, adapter: Adapter | None = None) -> Odds:
        """Return the log odds of yes against no, from the likeliest first tokens of the answer."""
        assert adapter is None
        fields: Json = {"logprobs": True, "top_logprobs": MOST_TOP_LOGPROBS}
        if self.role.thinking is not None:
            fields["chat_template_kwargs"] = {"enable_thinking": False}
        turn = TurnRequest(0, 1.0, 1, affinity)  # At temperature 1, since some servers report logprobs after it.
        return await self._complete([{"role": "user", "content": question}], turn, fields, read_odds)

    async def check(self, adapter: Adapter) -> None:
        self.role.require_token_ids("root", "load an adapter")

    async def _complete(
        self, messages: Sequence[Message], turn: TurnRequest, fields: Json, read: Callable[[Json, int], Result]
    ) -> Result:
        """Send a request with these further `fields`, again if need be, and return what `read` makes of the answer."""
        estimate = estimate_tokens(messages)
        if estimate >= self.role.context_tokens:
            raise PromptTooLong(f"the prompt has about {estimate} tokens and the context {self.role.context_tokens}")
        body = fields | {
            "model": self.role.model,
            "messages": list(map(escape_markers, messages)),
            "max_tokens": min(turn.max_tokens, self.role.context_tokens - estimate),
            "temperature": turn.temperature,
            "seed": turn.seed,
        }
        timed_out = False

        async def attempt(server: Server) -> Result:
            # Only a stream tells a long reply from a hung server. Not every API has one, so it is the second choice.
            nonlocal timed_out
            streaming = STREAMING if timed_out or self._dialect.needs_streaming else {}
            try:
                chunks = await self._send(server, with_extra_body(body | streaming, self.role.extra_body))
            except Transient as failure:
                timed_out |= isinstance(failure.error, Silent)
                raise
            self._dialect.needs_streaming |= len(chunks) > 1
            try:
                return read(join_chunks(chunks), estimate)
            except (ValueError, LookupError, TypeError, AttributeError):
                problem = f"{server.url} did not answer with a chat completion: {redact(str(chunks))[:200]}"
                raise Transient(EngineError(problem)) from None

        async with queued(self._slots):
            return await self._replicas.call(attempt, turn.affinity)

    async def _send(self, server: Server, body: Json) -> list[Json]:
        """Post the request, with the reply's limit under the name that the server wants."""
        if not self._dialect.wants_completion_tokens:
            try:
                return await server.generate("chat/completions", body)
            except WantsCompletionTokens:
                self._dialect.wants_completion_tokens = True
        limit = body.get("max_completion_tokens", body.get("max_tokens"))
        renamed = with_extra_body(body, {"max_tokens": None, "max_completion_tokens": limit})
        return await server.generate("chat/completions", renamed)
