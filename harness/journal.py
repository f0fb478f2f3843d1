"""A rollout's events, written as they happen. A second attempt reuses every model reply that the first paid for."""

import copy
import json
import time
from pathlib import Path
from typing import Any

from rootstill.core import stopwatch
from rootstill.core.errors import RootstillError
from rootstill.core.files import append_line, read_lines, recover_lines, write_text

FORMAT = 1


class Journal:
    def __init__(self, path: Path, settings: str) -> None:
        """`settings` is a hash of the models and their settings. Replies given under others are not reused."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._whose: dict[str, int] = {}
        self._replies: dict[str, dict[str, Any]] = {}
        self._turns: set[str] = set()
        self._fork: dict[str, Any] | None = None
        self.earlier_s = 0.0
        """The wall time of earlier attempts."""
        reusable, last = False, 0.0
        for event in recover_lines(path):
            self.earlier_s += event.get("at", last) - last if reusable and last and event["event"] != "start" else 0
            last = event.get("at", 0.0)
            if event["event"] == "start":
                if event["format"] > FORMAT:
                    raise RootstillError(f"{path} is from a newer Rootstill; upgrade to go on with it")
                reusable = event["settings"] == settings
            elif reusable and "key" in event and "error" not in event:  # A server that refused gets another chance.
                self._replies[event["key"]] = event
                if event["event"] == "turn":
                    self._turns.add(event["key"])
            elif event["event"] == "diverged":
                self._turns.clear()
            elif event["event"] == "fork":
                self._fork = event
        self.record("start", format=FORMAT, settings=settings)

    @property
    def has_more_turns(self) -> bool:
        """Whether an earlier attempt got further than this one has."""
        return bool(self._turns)

    def branch(self, turn: int) -> list[int]:
        """What a fork adds to the seeds of the root's turns, from where it leaves its parent."""
        return [self._fork["branch"]] if self._fork and not self._whose and turn >= self._fork["turns"] else []

    def polls(self, cell: int) -> dict[str, Any]:
        """If this is a fork from within `cell`: what `ready()` told the parent there."""
        return self._fork["polls"] if self._fork and not self._whose and cell == self._fork["turns"] - 1 else {}

    def record(self, event: str, **fields: Any) -> None:
        times = {"at": round(time.time(), 2), "used_s": round(stopwatch.current().seconds, 2)}
        append_line(self._path, {"event": event, **fields, **self._whose, **times})

    def of_child(self, seed: int) -> "Journal":
        """The same journal, with each event marked as that sub-agent's."""
        view = copy.copy(self)
        view._whose = {"child": seed}
        return view

    def recall(self, key: str) -> dict[str, Any] | None:
        """The event that an earlier attempt recorded under `key`.

        A key is a hash of all that the model was given, so an attempt that takes another course finds nothing.
        """
        self._turns.discard(key)
        if (event := self._replies.pop(key, None)) and event["event"] != "cell":
            self.catch_up(event)
        return event

    def catch_up(self, event: dict[str, Any]) -> None:
        """Charge the episode the time that it had used by `event`, so that a resume gives it no fresh budget."""
        watch = stopwatch.current()
        watch.set(max(watch.seconds, event.get("used_s", 0)))

    def diverge(self, cell: int) -> None:
        self._turns.clear()
        self.record("diverged", cell=cell)


def fork_journal(parent: Path, path: Path, key: str, turns: int, branch: int) -> None:
    """Begin a journal that replays `parent` up to its event with `key`, after `turns` turns, and then goes its own way.

    A job that was under way there has its later replies too, so nothing that the parent had asked is paid for again.
    """
    events = read_lines(parent)
    end = next(number for number, event in enumerate(events) if event.get("key") == key)
    begun = [each for each in events[end:] if each["event"] == "call" and each["cell"] < turns]
    kept = [each for each in events[:end] if each["event"] != events[end]["event"]]
    lines = [*kept, *(_timed_as(events[end], each) for each in begun)]
    cells = (each for each in events[end:] if each["event"] == "cell" and "child" not in each)
    polls: dict[str, Any] = next((each["polls"] for each in cells if each["cell"] == turns - 1), {})
    lines.append(_timed_as(events[end], {"event": "fork", "turns": turns, "branch": branch, "polls": polls}))
    write_text(path, "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in lines))


def _timed_as(other: dict[str, Any], event: dict[str, Any]) -> dict[str, Any]:
    return event | {"at": other["at"], "used_s": other["used_s"]}
