"""Reading users' text, and writing our own files so that a kill never leaves half of one."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit


def decode_text(data: bytes, declared: str | None = None) -> str:
    """Text as users save it (UTF-8, UTF-16 with its byte-order mark, Windows-1252), with Unix line ends."""
    encodings = [*filter(None, [declared]), "utf-8", "windows-1252"]
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes())


@contextmanager
def workspace(parent: Path) -> Iterator[Path]:
    """A hidden, temporary folder in `parent`, from which things can be renamed into place."""
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=parent) as folder:
        yield Path(folder)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to build a file or folder at. It becomes `target` only if the block completes."""
    with workspace(target.parent) as folder:
        yield folder / "draft"
        os.replace(folder / "draft", target)


def write_text(path: Path, text: str) -> None:
    with staged(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def append_line(path: Path, value: object) -> None:
    with path.open("a", encoding="ascii") as file:
        file.write(json.dumps(value, separators=(",", ":")) + "\n")


def recover_lines(path: Path) -> list[dict[str, Any]]:
    """Read a file made by `append_line`, and cut off a last line that a kill or a full disk left unfinished."""
    if not path.exists():
        return []
    data = path.read_bytes()
    whole = data[: data.rfind(b"\n") + 1]
    if len(whole) < len(data):
        os.truncate(path, len(whole))
    return [json.loads(line) for line in whole.splitlines()]
