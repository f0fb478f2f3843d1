"""What the engines take and give."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from rootstill.core.artefacts import Adapter
from rootstill.core.errors import EngineError
from rootstill.core.records import Stop
from rootstill.core.roles import RoleConfig
from rootstill.engines.refusals import Transient


def with_extra_body(body: Mapping[str, Any], extra_body: Mapping[str, Any]) -> dict[str, Any]:
    """Apply a role's `extra_body` to a request, as a JSON merge patch: objects merge, and null deletes a field."""
    merged = dict(body)
    for name, value in extra_body.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict):
            merged[name] = with_extra_body(merged[name] if isinstance(merged.get(name), dict) else {}, value)
        else:
            merged[name] = value
    return merged


def checked_logprobs(logprobs: Sequence[Any], source: str) -> tuple[float, ...]:
    """Return a server's logprobs, or have the request sent again if any is null, NaN or infinite."""
    if not all(isinstance(logprob, int | float) and math.isfinite(logprob) for logprob in logprobs):
        raise Transient(EngineError(f"{source} gave a logprob that is missing or not a finite number"))
    return tuple(logprobs)


@dataclass(frozen=True)
class Decoding:
    """How a token engine is to sample one reply."""

    max_tokens: int
    temperature: float
    top_p: float
    seed: int
    stop_ids: frozenset[int]
    adapter: Adapter | None = None
    urgent: bool = False
    """A root's turn, which a whole episode waits for."""
    affinity: int = 0
    """Requests that share a prefix have the same, and go to one replica."""
    shared_tokens: int = 0
    """The length of that prefix, if it is known."""
    schema: str | None = None
    """A JSON schema that the engine holds the reply to."""
    logprob_token_ids: tuple[int, ...] = ()
    """If given, the sample holds these ids in place of a reply, each with its logprob as the next token."""
    top_k: int = 0
    presence_penalty: float = 0.0
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def sampling_fields(self) -> dict[str, Any]:
        """All that reshapes the model's distribution, by vLLM's names and before `extra_body`."""
        return {
            "temperature": self.temperature,
            "top_p": self.top_p,
            "top_k": self.top_k,
            "min_p": 0.0,
            "presence_penalty": self.presence_penalty,
            "frequency_penalty": 0.0,
            "repetition_penalty": 1.0,
        }


@dataclass(frozen=True)
class TurnRequest:
    """What a root's turn sets for itself. The rest comes from its role."""

    seed: int
    temperature: float
    max_tokens: int
    affinity: int
    adapter: Adapter | None = None
    schema: str | None = None


@dataclass(frozen=True)
class Sample:
    ids: tuple[int, ...]
    """With the stop token, if one was sampled."""
    logprobs: tuple[float, ...]
    """The model's own, before temperature, penalties and truncation."""
    stop: Stop
    cached_tokens: int = 0


class TokenEngine(Protocol):
    """Token ids in, token ids out."""

    async def generate(self, prompt: Sequence[int], decoding: Decoding) -> Sample: ...

    async def check(self, role: RoleConfig, adapter: Adapter | None = None) -> None:
        """Refuse to serve `role`, with `adapter` if given, where the results would be wrong."""
        ...


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, unless the model wrote it badly."""


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop
    prompt_tokens: int
    reply_tokens: int
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    cached_tokens: int = 0
    sample: Sample | None = None
    """The ids behind an answer to `ask`, where the engine has them."""

    @property
    def tokens(self) -> tuple[int, int, int]:
        return self.prompt_tokens, self.reply_tokens, self.cached_tokens


@dataclass(frozen=True)
class Odds:
    z: float
    """log P(yes) - log P(no)."""
    tokens: tuple[int, int, int]


class ChatModel(Protocol):
    """A role's model, for one-message questions."""

    async def ask(
        self, prompt: str, seed: int, affinity: int = 0, schema: str | None = None, shared_chars: int = 0
    ) -> Reply:
        """Answer one user message. Raise `PromptTooLong` or `EngineError` if there is no answer.

        Other prompts begin with its first `shared_chars` characters. That saves work, and changes no reply.
        """
        ...
