"""What lets another party watch the root, and speak to it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

Moment = Literal["start", "turn", "wave", "finish"]


@dataclass(frozen=True)
class Wave:
    """Sub-agent replies, before the root's code gets them."""

    instruction: str
    size: int
    failed: int
    replies: tuple[str, ...]
    """Some of them, evenly spaced and shortened."""


@dataclass(frozen=True)
class Update:
    moment: Moment
    turns: tuple[tuple[str, str], ...] = ()
    """What the root wrote in each, and what it was told. During a wave, the last has no answer yet."""
    turns_left: int = 0
    memo: str = ""
    coverage: float = 0.0
    subagent_calls: int = 0
    wave: Wave | None = None
    returns: int | None = None
    """How often this wave, or the finish, has been sent back. None if it cannot be."""


@dataclass(frozen=True)
class Advice:
    text: str
    """The root reads it after its turn's result. It is context, and so carries no loss."""
    send_back: bool = False
    """Refuse the finish, or run the wave again with `text` after its instruction."""


class Halt(Exception):
    """A hook raises it to give the root no more turns."""


Hook = Callable[[Update], Awaitable[Advice | None]]
