"""The lines of a plan."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from rootstill.core.errors import RootstillError


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: Literal["ok", "warn", "STOP"]
    text: str


def guarded(topic: str, check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """A check's error becomes a finding, so that one plan shows every problem."""
    try:
        yield from check()
    except (RootstillError, OSError) as error:
        yield Finding(topic, "STOP", " ".join(str(error).split()))


def gb(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
