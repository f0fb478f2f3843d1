"""What the engines take and give."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rootstill.core.records import Stop


@dataclass(frozen=True)
class Adapter:
    path: Path
    digest: str
    rank: int

    @property
    def name(self) -> str:
        """Named by content, because vLLM's caches outlive the weights behind a reused name."""
        return f"rootstill-{self.digest}"


@dataclass(frozen=True)
class Decoding:
    max_tokens: int
    temperature: float
    top_p: float
    seed: int
    stop_ids: frozenset[int]
    adapter: Adapter | None = None
    urgent: bool = False
    """A root's turn, which a whole episode waits for."""


@dataclass(frozen=True)
class Sample:
    ids: tuple[int, ...]
    """With the stop token, if one was sampled."""
    logprobs: tuple[float, ...]
    stop: Stop


class TokenEngine(Protocol):
    """Token ids in, token ids out."""

    async def generate(self, prompt: Sequence[int], decoding: Decoding) -> Sample: ...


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


class ChatModel(Protocol):
    """A role's model, for one-message questions."""

    async def ask(self, prompt: str, seed: int) -> Reply:
        """Raises `PromptTooLong` or `EngineError`."""
        ...
