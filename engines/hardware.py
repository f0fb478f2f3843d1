"""The GPUs and memory of the machine that a run uses, or is planned for.

This file needs only the standard library, for `make gpu-check`.
"""

import contextlib
import importlib.metadata
import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

GB = 2**30
"""As memory is sold, and as nvidia-smi and `free` count it."""
LEAST_DRIVER = {"12": 525, "13": 580}
"""The oldest NVIDIA driver for each major version of CUDA."""


@dataclass(frozen=True)
class Hardware:
    gpus: int
    gpu_bytes: float
    """Of the smallest."""
    host_bytes: float
    assumed: bool = False
    """Not this machine, so its packages, disk and sandbox say nothing."""

    @property
    def device_type(self) -> str:
        return "cuda" if self.gpus else "cpu"

    @property
    def device_bytes(self) -> float:
        return self.gpu_bytes if self.gpus else self.host_bytes

    def __str__(self) -> str:
        gpus = f"{self.gpus} x {self.gpu_bytes / GB:.0f} GB GPU" if self.gpus else "no GPU"
        return f"{gpus}, {self.host_bytes / GB:.0f} GB of host memory" + (" (assumed)" if self.assumed else "")


def local_hardware() -> Hardware:
    """Measure this machine through nvidia-smi, since asking torch would take memory on the GPU."""
    host = min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *cgroup_limits()])
    sizes = [int(mebibytes) << 20 for mebibytes in _query_gpus("memory.total") if mebibytes.isdigit()]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        sizes = sizes[: sum(name not in ("", "-1") for name in visible.split(","))]
    return Hardware(len(sizes), min(sizes, default=0), host)


def cgroup_limits(memberships: Path = Path("/proc/self/cgroup"), mount: Path = Path("/sys/fs/cgroup")) -> Iterator[int]:
    """Yield the memory limits of this process's cgroup and of all above it, such as a SLURM job's or a container's."""
    files = {"": (mount, "memory.max"), "memory": (mount / "memory", "memory.limit_in_bytes")}  # Versions 2 and 1.
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, name = line.split(":", 2)
        for top, file in (files[controller] for controller in controllers.split(",") if controller in files):
            for group in (own := Path(name.lstrip("/")), *own.parents):
                with contextlib.suppress(OSError, ValueError):  # With no limit, the file is missing or says "max".
                    yield int((top / group / file).read_text())


def assumed_hardware(gpus: int, gpu_gb: float, host_gb: float | None = None) -> Hardware:
    """Describe a rented box. Its host has about twice the memory of its cards, unless `host_gb` is given."""
    return Hardware(gpus, gpu_gb * GB, (host_gb or 2 * gpus * gpu_gb) * GB, assumed=True)


def driver_version() -> str:
    return next(iter(_query_gpus("driver_version")), "unknown")


def _query_gpus(field: str) -> list[str]:
    if not (tool := shutil.which("nvidia-smi")):
        return []
    query = [tool, f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()


def missing_build_tools() -> list[str]:
    """List what Triton lacks to compile its launchers, which it does when a kernel first runs."""
    compilers = [os.environ["CC"]] if os.environ.get("CC") else ["gcc", "clang"]
    has_header = Path(sysconfig.get_path("include"), "Python.h").exists()
    return [*([] if any(map(shutil.which, compilers)) else compilers[:1]), *([] if has_header else ["Python.h"])]


def kernel_environment() -> dict[str, str]:
    """Return the defaults that keep flash-linear-attention on its Triton kernels, where those are right.

    On Hopper its backward pass prefers TileLang, which compiles with nvcc and has no fallback if that fails. Only a
    Triton before 3.7.1 needs it.
    """
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        if [int(number) for number in re.findall(r"\d+", importlib.metadata.version("triton"))[:3]] >= [3, 7, 1]:
            return {"FLA_TILELANG": "0"}
    return {}
