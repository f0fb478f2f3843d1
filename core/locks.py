"""File locks, which the kernel drops when their process dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from rootstill.core.errors import RootstillError


@contextmanager
def holding(path: Path, refusal: str) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(path).acquire(timeout=0.25)  # Outlasts a look by `is_held`.
    except filelock.Timeout:
        raise RootstillError(refusal) from None
    with held:
        yield


def is_held(path: Path) -> bool:
    """It writes nothing, so it works in a folder that we may only read."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
