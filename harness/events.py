"""The events of a journal, and the one way to read them. docs/formats.md describes the file."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from rootstill.core.errors import RootstillError
from rootstill.core.files import read_lines
from rootstill.migration.records import upgraded_journal

FORMAT = 2


@dataclass(kw_only=True)
class Event:
    at: float = 0.0
    used_s: float = 0.0
    """The seconds charged so far against `harness.max_seconds`."""
    child: int | None = None
    """At depth 2: the seed of the sub-agent whose event it is."""
    key: str = ""
    """A hash of all that led to it. A replay reuses the event with the same key."""
    tokens: Sequence[int] = ()
    """What it cost: prompt, reply and cached tokens."""
    error: str | None = None

    def as_line(self) -> dict[str, Any]:
        """Return the event's name, and the fields that do not have their default."""
        values = ((each, getattr(self, each.name)) for each in dataclasses.fields(self))
        given = {each.name: value for each, value in values if value != each.default or each.name in ("at", "used_s")}
        return {"event": type(self).__name__.removesuffix("Event").lower()} | given


@dataclass(kw_only=True)
class StartEvent(Event):
    """An attempt at the rollout begins."""

    format: int = 0


@dataclass(kw_only=True)
class RoomEvent(Event):
    store: str
    seed: int


@dataclass(kw_only=True)
class TurnEvent(Event):
    turn: int
    reply: dict[str, Any] | None = None
    """A chat server's reply. An engine with token ids has the fields below instead."""
    ids: Sequence[int] = ()
    logprobs: Sequence[float] = ()
    stop: Any = None
    cached_tokens: int = 0
    version: int | None = None


@dataclass(kw_only=True)
class CellEvent(Event):
    cell: int
    code: str
    effects: str = ""
    polls: dict[str, tuple[int, bool]] = field(default_factory=dict)
    output: str
    failed: bool
    finished: bool
    timed_out: bool


@dataclass(kw_only=True)
class ReviewEvent(Event):
    cell: int
    job: int
    instruction: str
    paths: int


@dataclass(kw_only=True)
class ReadyEvent(Event):
    cell: int
    job: int
    ready: bool


@dataclass(kw_only=True)
class DivergedEvent(Event):
    cell: int


@dataclass(kw_only=True)
class AnswerEvent(Event):
    """What a sub-agent with a REPL returned."""

    cell: int
    reply: str
    preview: str = ""
    span: tuple[str, int, int] | None = None
    """The room text in the prompt: a document's hash, the first byte and the end. Other prompts have a `preview`."""
    spans: Sequence[tuple[str, int, int]] = ()
    """The same for each of several documents that `review` read together. There is then no `span`."""
    stop: str | None = None


@dataclass(kw_only=True)
class CallEvent(AnswerEvent):
    """A sub-agent's reply to one prompt."""

    prompt: str
    occurrence: int
    reused: bool = False
    asked: dict[str, Any] | None = None
    """If sub-agents are trained: how to rebuild the request. `ids` and `logprobs` are then the sample."""
    ids: Sequence[int] = ()
    logprobs: Sequence[float] = ()


@dataclass(kw_only=True)
class ToolEvent(Event):
    cell: int
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]
    result: Any = None
    raised: str | None = None


@dataclass(kw_only=True)
class RemainingEvent(Event):
    left: dict[str, float]


class OverlapEvent(Event):
    """The root wrote to the memo while a job was running."""


@dataclass(kw_only=True)
class OddsEvent(Event):
    """What a supervisor's fast path gave at one update."""

    moment: str
    turn: int
    z: float | None = None
    failure: str | None = None


@dataclass(kw_only=True)
class AdviceEvent(OddsEvent):
    """What its slow path gave."""

    reply: str = ""
    text: str | None = None
    send_back: bool = False


@dataclass(kw_only=True)
class StateEvent(Event):
    """What a supervisor would have been asked at one update."""

    moment: str
    turns: int
    can_send_back: bool
    fast: str
    slow: str


@dataclass(kw_only=True)
class ForkEvent(Event):
    """After `turns` turns the episode leaves its parent's, and has seeds of its own."""

    turns: int
    branch: int
    polls: dict[str, tuple[int, bool]]


@dataclass(kw_only=True)
class EndEvent(Event):
    status: str
    folders: dict[str, Any] | None = None
    unread: dict[str, float] | None = None
    """The share that no model received of each document that was not wholly read, by its hash."""


Kind = TypeVar("Kind", bound=Event)
_KINDS = {name.removesuffix("Event").lower(): kind for name, kind in dict(globals()).items() if name.endswith("Event")}


def read_events(path: Path) -> list[Event]:
    """Read every whole event of a journal, which may be missing or still growing."""
    lines = read_lines(path) if path.exists() else []
    if any(line.get("format", FORMAT) > FORMAT for line in lines):
        raise RootstillError(f"{path} is from a newer Rootstill; upgrade to read it")
    return [_KINDS[line.pop("event")](**line) for line in upgraded_journal(lines)]


def distinct_events(path: Path) -> list[Event]:
    """Read a journal with each keyed event once, as the last attempt had it."""
    return list({event.key or number: event for number, event in enumerate(read_events(path))}.values())


def of_kind(events: Sequence[Event], kind: type[Kind]) -> list[Kind]:
    return [event for event in events if isinstance(event, kind)]


def delivered_replies(events: Sequence[Event]) -> list[AnswerEvent]:
    """List the sub-agents' replies, less those of a wave that a supervisor sent back: the root never had them."""
    replies: dict[object, list[AnswerEvent]] = defaultdict(list)
    replaceable: dict[object, int] = {}  # Many prompts of a batch may begin alike, and each new reply replaces one.
    for event in events:
        if isinstance(event, CellEvent) and event.child is None:
            replaceable = {}
        elif isinstance(event, AdviceEvent) and event.moment == "wave" and event.send_back:
            replaceable = {subject: len(earlier) for subject, earlier in replies.items()}
        elif isinstance(event, AnswerEvent):
            subject = (
                tuple(map(tuple, [event.span] if event.span else event.spans)) or event.preview.partition("\n\n")[0]
            )
            if replaceable.get(subject):
                replaceable[subject] -= 1
                del replies[subject][replaceable[subject]]
            replies[subject].append(event)
    return [event for same_subject in replies.values() for event in same_subject]
