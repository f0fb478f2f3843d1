"""A rollout's events, written as they happen. A second attempt reuses every model reply that the first paid for."""

import copy
import json
import time
from dataclasses import replace
from pathlib import Path

from rootstill.core import stopwatch
from rootstill.core.files import append_line, cut_unfinished_line, write_text
from rootstill.harness.events import (
    FORMAT,
    CallEvent,
    CellEvent,
    DivergedEvent,
    Event,
    ForkEvent,
    Kind,
    StartEvent,
    TurnEvent,
    of_kind,
    read_events,
)

Polls = dict[str, tuple[int, bool]]
"""What `ready()` told a cell about each review job: how often it said no, and whether it then said yes."""


class Journal:
    def __init__(self, path: Path) -> None:
        """Open or begin a journal. It lies in its rollout's folder, and so belongs to one setup."""
        path.parent.mkdir(parents=True, exist_ok=True)
        cut_unfinished_line(path)
        self._path = path
        self._child: int | None = None
        self._replies: dict[str, Event] = {}
        self._turns: set[str] = set()
        self._fork: ForkEvent | None = None
        self.earlier_s = last = 0.0
        """The wall time of earlier attempts."""
        for event in read_events(path):
            self.earlier_s += event.at - last if last and event.at and not isinstance(event, StartEvent) else 0
            last = event.at
            if event.key and not event.error:  # A server that refused gets another chance.
                self._replies[event.key] = event
            if isinstance(event, TurnEvent):
                self._turns.add(event.key)
            elif isinstance(event, DivergedEvent):
                self._turns.clear()
            elif isinstance(event, ForkEvent):
                self._fork = event
        self.record(StartEvent(format=FORMAT))

    @property
    def has_more_turns(self) -> bool:
        """Whether an earlier attempt got further than this one has."""
        return bool(self._turns)

    def branch(self, turn: int) -> list[int]:
        """Return what a fork adds to the seed of a turn: its branch number, once it has left its parent."""
        return [self._fork.branch] if self._fork and self._child is None and turn >= self._fork.turns else []

    def polls(self, cell: int) -> Polls:
        """Return what `ready()` told the parent in `cell`, if this journal forks from within that cell."""
        return self._fork.polls if self._fork and self._child is None and cell == self._fork.turns - 1 else {}

    def record(self, event: Kind) -> Kind:
        event.at, event.used_s = round(time.time(), 2), round(stopwatch.current().seconds, 2)
        event.child = self._child
        append_line(self._path, event.as_line())
        return event

    def of_child(self, seed: int) -> "Journal":
        """Return a view of the journal that marks each event as that of the sub-agent with `seed`."""
        view = copy.copy(self)
        view._child = seed
        return view

    def recall(self, kind: type[Kind], key: str) -> Kind | None:
        """Return the event that an earlier attempt recorded under `key`.

        A key is a hash of all that the model was given, so an attempt that takes another course finds nothing.
        """
        self._turns.discard(key)
        if not isinstance(event := self._replies.pop(key, None), kind):
            return None
        if kind is not CellEvent:
            self.catch_up(event)
        return event

    def catch_up(self, event: Event) -> None:
        """Charge the episode the time that it had used by `event`, so that a resume gives it no fresh budget."""
        watch = stopwatch.current()
        watch.set(max(watch.seconds, event.used_s))

    def diverge(self, cell: int) -> None:
        self._turns.clear()
        self.record(DivergedEvent(cell=cell))


def fork_journal(parent: Path, path: Path, turns: int, branch: int, key: str | None = None) -> None:
    """Begin a journal that replays the first `turns` turns of `parent`, or as far as the hook's event with `key`.

    A review that was under way there has its later replies too, so nothing that the parent asked is paid for again.
    """
    events = read_events(parent)
    last_cells = [
        (number, event)
        for number, event in enumerate(events)
        if isinstance(event, CellEvent) and event.child is None and event.cell == turns - 1
    ]
    end = next(number for number, event in enumerate(events) if event.key == key) if key else last_cells[-1][0]
    kept = [event for event in events[:end] if type(event) is not type(events[end])] if key else events[: end + 1]
    polls = next((cell.polls for number, cell in last_cells if number >= end), {})
    later: list[Event] = [call for call in of_kind(events[end:], CallEvent) if call.cell < turns]
    later.append(ForkEvent(turns=turns, branch=branch, polls=polls))
    kept += [replace(event, at=events[end].at, used_s=events[end].used_s) for event in later]
    write_text(path, "".join(json.dumps(event.as_line(), separators=(",", ":")) + "\n" for event in kept))
