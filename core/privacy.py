"""Keeps copies of a room's text no more readable than their source.

A mask holds the permissions that a copy must not have, as a umask does: the group's, those of all others, or both.
"""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

GROUP, OTHERS = stat.S_IRWXG, stat.S_IRWXO


def mask_of(sources: Iterable[str | Path]) -> int:
    """Return who cannot read one of these files, or enter one of these folders. A copy has our own group."""
    mask = 0
    for source in sources:
        with contextlib.suppress(OSError):  # What is not there is not copied.
            info = os.stat(source)
            allowed = info.st_mode & (0o111 if stat.S_ISDIR(info.st_mode) else 0o444)
            if not allowed & OTHERS:
                if not allowed & GROUP or info.st_gid != os.getegid():
                    return GROUP | OTHERS
                mask = OTHERS
    return mask


def mask_within(source: Path) -> int:
    """Return who cannot read a file, or all that a folder holds."""
    return mask_of(_tree(source))


def mask_above(source: Path, copy: Path) -> int:
    """Return who cannot reach `source`. The folders that also hold `copy` guard both, and do not count."""
    source, shared = source.resolve(), copy.resolve().parents
    return mask_of(path for path in (source, *source.parents) if path not in shared)


def restrict(top: Path, mask: int) -> None:
    """Take a mask's permissions from a file, or from a folder and all that it holds."""
    for path in _tree(top) if mask else ():
        with contextlib.suppress(OSError):  # It may be gone by now, or someone else's.
            if (mode := os.lstat(path).st_mode) & mask and not stat.S_ISLNK(mode):
                os.chmod(path, stat.S_IMODE(mode) & ~mask)


def closed_to(folder: Path) -> int:
    """Return who cannot enter a folder."""
    mode = folder.stat().st_mode
    return sum(who for who in (GROUP, OTHERS) if not mode & who & 0o111)


def close_off(folder: Path, mask: int) -> None:
    """Restrict a folder before private text is put into it, unless that was done before."""
    if folder.exists() and mask & ~closed_to(folder):
        restrict(folder.resolve(), mask)


def _tree(top: Path) -> Iterator[str]:
    yield str(top)
    for parent, folders, files in os.walk(top):
        yield from (os.path.join(parent, name) for name in (*folders, *files))
