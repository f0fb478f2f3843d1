"""The user's cache. It holds only what can be made again, and only its owner can enter it."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

Part = Literal["store", "scans", "index", "copies", "weights"]
DAY_S = 24 * 3600
_OURS = re.compile(r"[0-9a-f]{24}(?:-\d+|\.json)?|\.partial-\w+|scans")
"""The names of entries. `ROOTSTILL_CACHE` may be a folder in which the user has `weights` or an `index` too."""


class Entry(NamedTuple):
    part: str
    path: Path
    size: int
    used: float
    """When it was last made or used, in seconds since 1970."""


def cache_root() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rootstill"
    return Path(os.environ.get("ROOTSTILL_CACHE") or default).expanduser()


def cache_folder(part: Part) -> Path:
    """Return the folder of one part of the cache."""
    folder = cache_root() / part
    with contextlib.suppress(OSError):  # The cache may be read-only.
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if part != "weights" and folder.stat().st_mode & 0o077:  # That part holds only hashes.
            folder.chmod(0o700)
    return folder


def mark_used(entry: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(entry)


def entries() -> Iterator[Entry]:
    """List what the cache holds. Anything else in its folder is not ours."""
    for part in get_args(Part):
        for path in sorted(it for it in (cache_root() / part).glob("*") if _OURS.fullmatch(it.name)):
            with contextlib.suppress(FileNotFoundError):
                size = sum(file.lstat().st_size for file in (path, *path.glob("**/*")) if file.is_file())
                yield Entry(part, path, size, path.lstat().st_mtime)


def prune(unused_days: float) -> list[Entry]:
    """Delete and return the entries that have not been used for so long."""
    old = [entry for entry in entries() if entry.used <= time.time() - unused_days * DAY_S]
    for path in (entry.path for entry in old):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    return old
