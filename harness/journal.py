"""A rollout's events, written as they happen. A second attempt reuses every model reply that the first paid for."""

from pathlib import Path
from typing import Any

from rootstill.core.errors import RootstillError
from rootstill.core.files import append_line, recover_lines

FORMAT = 1


class Journal:
    def __init__(self, path: Path, settings: str) -> None:
        """`settings` is a hash of the models and their settings. Replies given under others are not reused."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._replies: dict[str, dict[str, Any]] = {}
        reusable = False
        for event in recover_lines(path):
            if event["event"] == "start":
                if event["format"] > FORMAT:
                    raise RootstillError(f"{path} is from a newer Rootstill; upgrade to go on with it")
                reusable = event["settings"] == settings
            elif reusable and "key" in event and event.get("stop") != "failed":
                self._replies[event["key"]] = event
        self.record("start", format=FORMAT, settings=settings)

    def record(self, event: str, **fields: Any) -> None:
        append_line(self._path, {"event": event, **fields})

    def recall(self, key: str) -> dict[str, Any] | None:
        """The event that an earlier attempt recorded under `key`.

        A key is a hash of all that the model was given, so an attempt that takes another course finds nothing.
        """
        return self._replies.get(key)
