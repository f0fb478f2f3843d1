"""Reading users' text, and writing our own files so that a kill never leaves half of one."""

import errno
import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rootstill.core.hashing import digest

_ENCODINGS = ("utf-16", "cp1251", "gb18030", "big5", "cp932", "cp949")
"""Besides UTF-8 and Windows-1252. With Windows-1250 among them, a Western £5 would too often be read as Ł5."""


def decode_text(data: bytes, declared: str | None = None) -> str:
    """Return text as users save it, with Unix line ends. A `declared` encoding may be too narrow, or wrong."""
    import chardet
    from chardet.registry import lookup_encoding

    named = lookup_encoding(declared or "")
    encodings = ["utf-8", "utf-8-sig", "cp1252", *([named] if named else _ENCODINGS)]
    ranked = chardet.detect_all(
        data, ignore_threshold=True, max_bytes=len(data) + 1, include_encodings=encodings, prefer_superset=True
    )
    scores = {lookup_encoding(each["encoding"] or "") or "utf-8": each["confidence"] for each in ranked}
    best = max(scores, key=lambda name: (name == named, scores[name], name == "cp1252"))  # Short texts often tie.
    return data.decode(best, "replace").replace("\r\n", "\n").replace("\r", "\n")


def whole_characters(text: str) -> str:
    """JSON can carry half a surrogate pair, which no tokenizer, file or request takes."""
    return text if text.isascii() else text.encode(errors="replace").decode()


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


def append_line(path: Path, value: object) -> int:
    """Append `value` as a line of JSON, and return the line's size in bytes."""
    line = json.dumps(value, separators=(",", ":")).encode() + b"\n"
    with path.open("ab", buffering=0) as file:
        if (written := file.write(line)) < len(line):
            file.truncate(file.tell() - written)  # Or the next line would be glued to this one's start.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
    return written


def read_lines(path: Path) -> list[dict[str, Any]]:
    """The whole lines of a file made by `append_line`, which may still be growing."""
    found = []
    for line in path.read_bytes().split(b"\n")[:-1]:
        with suppress(ValueError):  # A machine that lost power can leave a gap. What stood there is done again.
            found.append(json.loads(line))
    return found


def cut_unfinished_line(path: Path) -> None:
    """Cut off a last line that a kill left unfinished, so that more can be appended."""
    if path.exists() and (whole := path.read_bytes().rfind(b"\n") + 1) < path.stat().st_size:
        os.truncate(path, whole)


def recover_lines(path: Path) -> list[dict[str, Any]]:
    """Read the lines of a file that is about to be appended to, and may not exist yet."""
    cut_unfinished_line(path)
    return read_lines(path) if path.exists() else []


def cache_folder() -> Path:
    """Return the user's cache, which holds only what can be made again."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rootstill"
    return Path(os.environ.get("ROOTSTILL_CACHE") or default).expanduser()


def file_digest(file: Path) -> str:
    """Hash a file. A large one is read again only if it may have changed, since a gigabyte takes about a second."""
    if (info := file.stat()).st_size < 1 << 20:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    stamp = digest(str(file.resolve()), info.st_size, info.st_mtime_ns, info.st_ctime_ns)
    if (remembered := cache_folder() / "weights" / stamp).exists():
        return remembered.read_text()
    with file.open("rb") as data:
        content = hashlib.file_digest(data, "sha256").hexdigest()
    with suppress(OSError):  # The cache may be read-only.
        write_text(remembered, content)
    return content
