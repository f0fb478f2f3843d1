"""Reading a chat completion, in the forms that hosted APIs and open servers give it."""

import json
import math
from collections.abc import Sequence
from typing import Any

from rootstill.core.errors import EngineError, RequestRefused
from rootstill.core.files import whole_characters
from rootstill.core.redaction import redact
from rootstill.core.roles import CHARS_PER_TOKEN
from rootstill.engines.chat_format import CLOSE, split_reasoning
from rootstill.engines.refusals import Transient
from rootstill.engines.types import Odds, Reply, ToolCall, checked_logprobs

Json = dict[str, Any]

_COMPLETE = {"stop", "tool_calls", "function_call", "tool_use", "end_turn", "stop_sequence", "eos", "eos_token"}
"""The finish reasons of a reply that the model itself ended. With any other, it counts as cut off."""
_BROKEN_OFF = {"abort", "error", "network_error", "insufficient_system_resource"}
"""Those that are the server's fault."""


def cached_tokens(completion: Json) -> int:
    return int(((completion.get("usage") or {}).get("prompt_tokens_details") or {}).get("cached_tokens") or 0)


def join_chunks(chunks: Sequence[Json]) -> Json:
    """Return the completion that a stream's chunks add up to. One that was not streamed is its only chunk."""
    choices = [chunk["choices"][0] for chunk in chunks if chunk.get("choices")]
    if "delta" not in choices[0] or "message" in choices[0]:
        return chunks[-1]
    deltas = [choice.get("delta") or {} for choice in choices]
    calls: dict[object, Json] = {}
    for part in (part for delta in deltas for part in delta.get("tool_calls") or ()):
        call = calls.setdefault(part.get("index", part.get("id")), {"id": part.get("id"), "function": {}})
        for key in ("name", "arguments"):
            call["function"][key] = call["function"].get(key, "") + ((part.get("function") or {}).get(key) or "")
    message = {
        "content": "".join(_text(delta.get("content")) for delta in deltas) or None,
        "reasoning": "".join(map(_reasoning, deltas)),
        "refusal": any(delta.get("refusal") for delta in deltas),
        "tool_calls": list(calls.values()),
    }
    reason = next(filter(None, (choice.get("finish_reason") for choice in choices)), "abort")
    logprobs = next(filter(None, (choice.get("logprobs") for choice in choices)), None)
    usage = next(filter(None, (chunk.get("usage") for chunk in reversed(chunks))), None)
    return {"choices": [{"message": message, "finish_reason": reason, "logprobs": logprobs}], "usage": usage}


def read_reply(completion: Json, estimated_prompt_tokens: int) -> Reply:
    """Return the reply in a completion, or raise `Transient` if the server failed to give one."""
    choice = completion["choices"][0]
    if (reason := str(choice.get("finish_reason") or "stop").lower()) in _BROKEN_OFF or choice.get("error"):
        raise Transient(EngineError(redact(f"the server broke off a reply ({choice.get('error') or reason})")))
    message, usage = choice["message"], completion.get("usage") or {}
    text, reasoning = whole_characters(_text(message.get("content"))), whole_characters(_reasoning(message))
    calls = [_tool_call(call, index) for index, call in enumerate(message.get("tool_calls") or [])]
    is_complete = reason in _COMPLETE and not message.get("refusal")
    if message.get("content") is None and is_complete and not (calls or reasoning):
        raise Transient(RequestRefused("the server's reply has null content"))
    if not reasoning:
        # A server with no reasoning parser leaves it in the content. A tag inside a code fence is only code.
        before, closed, _ = text.partition(CLOSE)
        reasoning, text = split_reasoning(text, opened=bool(closed) and before.count("```") % 2 == 0)
    return Reply(
        text=text,
        stop="stop" if is_complete else "length",
        prompt_tokens=usage.get("prompt_tokens") or estimated_prompt_tokens,
        reply_tokens=usage.get("completion_tokens") or len(text) // CHARS_PER_TOKEN,
        reasoning=reasoning,
        tool_calls=tuple(calls),
        cached_tokens=cached_tokens(completion),
    )


def read_odds(completion: Json, estimated_prompt_tokens: int) -> Odds:
    """Return the log odds of yes against no. A word that is not listed is taken to be as likely as the last that is."""
    positions = (completion["choices"][0].get("logprobs") or {}).get("content") or [{}]
    candidates = positions[0].get("top_logprobs") or ()
    listed = checked_logprobs([candidate.get("logprob") for candidate in candidates], "the server")
    words = [candidate["token"].strip().lower() for candidate in candidates]
    if len(listed) < 2 or not {"yes", "no"} & set(words):
        raise Transient(
            EngineError("the server gave no logprob of yes or no; it needs top_logprobs, and no reasoning first")
        )

    def logprob_of(answer: str) -> float:
        logprobs = [logprob for word, logprob in zip(words, listed, strict=True) if word == answer] or [min(listed)]
        highest = max(logprobs)
        return highest + math.log(sum(math.exp(logprob - highest) for logprob in logprobs))

    prompt_tokens = (completion.get("usage") or {}).get("prompt_tokens") or estimated_prompt_tokens
    return Odds(logprob_of("yes") - logprob_of("no"), (prompt_tokens, 1, cached_tokens(completion)))


def _text(content: str | list[Any] | None) -> str:
    """Return the text of content that is a string or a list of parts."""
    if not isinstance(content, list):
        return content or ""
    parts = ({"text": part} if isinstance(part, str) else part for part in content)
    return "".join(part.get("text") or "" for part in parts if part.get("type", "text") in ("text", "output_text"))


def _reasoning(message: Json) -> str:
    parts = message["content"] if isinstance(message.get("content"), list) else []
    thinking = "".join(_text(part.get("thinking")) for part in parts if isinstance(part, dict))
    return _text(message.get("reasoning") or message.get("reasoning_content")) or thinking


def _tool_call(call: Json, index: int) -> ToolCall:
    name, arguments = call["function"]["name"], call["function"].get("arguments") or ""
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(call.get("id") or f"call_{index}", whole_characters(name), whole_characters(arguments))
