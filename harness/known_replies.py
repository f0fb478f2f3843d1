"""A greedy reader's replies, kept for the whole run so that no prompt is paid for twice."""

import asyncio
import contextlib
import json
import secrets
import weakref
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Any

from rootstill.core.files import append_line, staged

_HEADER = {"format": 1}
_PROMPT_HASH = slice(len('{"prompt":"'), len('{"prompt":"') + 24)
_FORM_FIELD = b'","form":"'
Event = dict[str, Any]


def _key(line: bytes) -> str:
    """Return a line's hash of the prompt, followed by any hash of the reply's form, without parsing the reply."""
    before, found, form = line[_PROMPT_HASH.stop : _PROMPT_HASH.stop + len(_FORM_FIELD) + 24].partition(_FORM_FIELD)
    return (line[_PROMPT_HASH] + (form if found and not before else b"")).decode()


class KnownReplies:
    """The replies of one reader. Only their places are in memory.

    Each process appends to a file of its own in `folder`, since appends from several machines can mix.
    """

    def __init__(self, folder: Path) -> None:
        self._own_file = folder / f"{secrets.token_hex(8)}.jsonl"
        self._own_size = 0
        self._places: dict[str, tuple[Path, int]] = {}
        self._asking: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()
        for path in sorted(folder.glob("*.jsonl")):
            with path.open("rb") as file, contextlib.suppress(ValueError):  # What is damaged is asked again.
                if json.loads(header := file.readline()) == _HEADER:
                    offset = len(header)
                    for line in file:
                        self._places[_key(line)] = path, offset
                        offset += len(line)

    async def answer(self, prompt_hash: str, form_key: str, ask: Callable[[], Awaitable[Event]]) -> Event:
        """Return the known reply, marked `reused`, or else `ask` for it. Equal prompts wait for the first."""
        async with self._asking.setdefault(prompt_hash + form_key, asyncio.Lock()):
            if known := self._read(prompt_hash + form_key):
                return known | {"reused": True}
            event = await ask()
            if "tokens" in event and "error" not in event:
                self._write(prompt_hash, form_key, event)
            return event

    def _read(self, key: str) -> Event | None:
        if key not in self._places:
            return None
        path, offset = self._places[key]
        with contextlib.suppress(OSError, ValueError, KeyError), path.open("rb") as file:
            file.seek(offset)
            if _key(line := file.readline()) == key:
                return dict(json.loads(line)["event"])
        return None

    def _write(self, prompt_hash: str, form_key: str, event: Event) -> None:
        if not self._own_size:
            self._own_file.parent.mkdir(parents=True, exist_ok=True)
            self._own_size = append_line(self._own_file, _HEADER)
        form = {"form": form_key} if form_key else {}
        written = append_line(self._own_file, {"prompt": prompt_hash, **form, "event": event})
        self._places[prompt_hash + form_key] = self._own_file, self._own_size
        self._own_size += written


def forget_replies(folder: Path, prompt_hashes: Collection[str]) -> None:
    """Remove every reader's replies to these prompts, so that they are asked again."""
    for path in folder.glob("*/*.jsonl"):
        with staged(path) as draft, path.open("rb") as lines, draft.open("wb") as kept:
            kept.writelines(line for line in lines if line[_PROMPT_HASH].decode(errors="replace") not in prompt_hashes)
