"""Timing a command, and the machine that it ran on."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

ROOTSTILL = Path(sys.executable).with_name("rootstill")


def hardware() -> dict[str, Any]:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {"machine": platform.machine(), "cpu": named and named[1], "cores": len(os.sched_getaffinity(0))}


def measure(command: Sequence[object], memory: str | None = None) -> dict[str, float]:
    """The whole command's time, start-up included. With `memory` (rss or pss), the peak of all its processes too."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    while memory and process.poll() is None:
        with suppress(psutil.Error):
            family = (process, *process.children(recursive=True))
            sizes = (each.memory_full_info() if memory == "pss" else each.memory_info() for each in family)
            peak = max(peak, sum(getattr(size, memory) for size in sizes))
        time.sleep(0.05)
    if process.wait():
        sys.exit(f"{' '.join(map(str, command))} failed")
    return {"seconds": time.perf_counter() - began} | ({"peak_gb": peak / 1e9} if memory else {})
