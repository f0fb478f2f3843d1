"""The lines of a plan."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from rootstill.core.errors import RootstillError
from rootstill.engines.hardware import GB


@dataclass(frozen=True)
class Check:
    """One line of a plan."""

    topic: str
    verdict: Literal["ok", "warn", "STOP"]
    text: str


def guarded(topic: str, check: Callable[[], Iterable[Check]]) -> Iterator[Check]:
    """Run a check and turn its error into a finding, so that one plan shows every problem."""
    try:
        yield from check()
    except (RootstillError, OSError) as error:
        yield Check(topic, "STOP", " ".join(str(error).split()))


def gb(size: float) -> str:
    return f"{size / GB:,.1f} GB"
