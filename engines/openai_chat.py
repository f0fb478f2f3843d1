"""The `openai` engine: any chat-completions server, with no tokenizer on our side."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from rootstill.core.config import CHARS_PER_TOKEN, RoleConfig
from rootstill.core.errors import EngineError, PromptTooLong
from rootstill.core.records import Message
from rootstill.engines.chat_format import Tool
from rootstill.engines.http import Server
from rootstill.engines.reasoning import CLOSE, split_reasoning
from rootstill.engines.types import Reply, ToolCall


class OpenAIModel:
    def __init__(self, server: Server, role: RoleConfig) -> None:
        self.role = role
        self._server = server
        self._slots = asyncio.Semaphore(role.concurrency)

    async def ask(self, prompt: str, seed: int) -> Reply:
        return await self.chat([{"role": "user", "content": prompt}], seed, self.role.temperature)

    async def chat(
        self, messages: Sequence[Message], seed: int, temperature: float, tools: Sequence[Tool] = ()
    ) -> Reply:
        chars = sum(len(str(message.get(key) or "")) for message in messages for key in ("content", "tool_calls"))
        estimate = chars // CHARS_PER_TOKEN
        if estimate >= self.role.context_tokens:
            raise PromptTooLong(f"the prompt has about {estimate} tokens and the context {self.role.context_tokens}")
        body: dict[str, Any] = {
            "model": self.role.model,
            "messages": list(messages),
            "max_tokens": min(self.role.max_tokens, self.role.context_tokens - estimate),
            "temperature": temperature,
            "top_p": self.role.top_p,
            "seed": seed,
        }
        if tools:
            body["tools"] = list(tools)
        if self.role.thinking is not None:
            body["chat_template_kwargs"] = {"enable_thinking": self.role.thinking}
        async with self._slots:
            data = await self._server.post("chat/completions", body)
        try:
            return _reply(json.loads(data), estimate)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EngineError(f"{self._server.url} did not answer with a chat completion: {data[:200]!r}") from None


def _reply(completion: dict[str, Any], estimate: int) -> Reply:
    choice = completion["choices"][0]
    message, usage = choice["message"], completion.get("usage") or {}
    text = (message.get("content") or "").encode(errors="replace").decode()
    reasoning = message.get("reasoning") or message.get("reasoning_content")
    if not reasoning:
        # A server with no reasoning parser leaves it in the content. A tag inside a code fence is only code.
        before, closed, _ = text.partition(CLOSE)
        reasoning, text = split_reasoning(text, opened=bool(closed) and before.count("```") % 2 == 0)
    calls = [
        ToolCall(call.get("id") or f"call_{index}", call["function"]["name"], call["function"]["arguments"])
        for index, call in enumerate(message.get("tool_calls") or [])
    ]
    return Reply(
        text=text,
        stop="length" if choice.get("finish_reason") == "length" else "stop",
        prompt_tokens=usage.get("prompt_tokens") or estimate,
        reply_tokens=usage.get("completion_tokens") or len(text) // CHARS_PER_TOKEN,
        reasoning=reasoning,
        tool_calls=tuple(calls),
    )
