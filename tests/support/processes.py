"""Watching other processes."""

import sys
import time
from pathlib import Path

ROOTSTILL = Path(sys.executable).with_name("rootstill")


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def children_of(pid):
    return [path.parent.name for path in Path("/proc").glob("[0-9]*/status") if f"\nPPid:\t{pid}\n" in _read(path)]


def _read(path):
    try:
        return path.read_text()
    except OSError:
        return ""


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.1)
    return False
