"""Choosing a sandbox that really holds on this machine."""

import functools
import tempfile
from collections.abc import Iterable
from contextlib import aclosing
from pathlib import Path

from rootstill.core.config import HarnessConfig
from rootstill.core.errors import RootstillError
from rootstill.core.progress import note
from rootstill.harness.process import WorkerFailed, libraries
from rootstill.harness.repl import Repl
from rootstill.harness.worker.link import Frame
from rootstill.rooms.store import write_store

_ESCAPE_ATTEMPTS = """
import _socket, os
attempts = {{
    "read a file": lambda: open({canary!r}).close(),
    "write a file": lambda: open({canary!r}, "a").close(),
    "open a socket": lambda: _socket.socket().close(),
    "start a process": lambda: os.fork() or os._exit(0),
}}
for name, attempt in attempts.items():
    try:
        attempt()
        print("a cell can", name)
    except OSError:
        pass
"""


class _NoHost:
    window = prompt_chars = 1
    tools: dict[str, str] = {}  # noqa: RUF012
    waiting = False

    async def answer(self, request: Frame) -> None:
        raise ValueError("there are no sub-agents here")


@functools.cache
def _readable() -> frozenset[Path]:
    return frozenset(Path(path).resolve() for path in libraries())


async def settle_sandbox(config: HarnessConfig, private: Iterable[Path]) -> HarnessConfig:
    """Return `config` with a sandbox that kept a cell from a canary file. No cell may read the `private` folders."""
    if config.sandbox == "none":
        note("harness.sandbox=none: the root's code can read the rubric and your files")
        return config
    for folder in private:
        if inside := _readable().intersection([folder.resolve(), *folder.resolve().parents]):
            raise RootstillError(f"{folder} lies in {min(inside)}, which the root's code may read; move it elsewhere")
    problems = []
    for mode in ("landlock", "chroot") if config.sandbox == "auto" else (config.sandbox,):
        candidate = config.model_copy(update={"sandbox": mode})
        if not (problem := await _find_leaks(candidate)):
            return candidate
        problems.append(f"{mode}: {problem}")
    raise RootstillError(
        f"no sandbox holds on this machine ({'; '.join(problems)}); use a kernel with Landlock, run as root, "
        "or accept the risk with harness.sandbox=none"
    )


async def _find_leaks(config: HarnessConfig) -> str:
    """Return what a cell could do in spite of the sandbox, or why it did not start; "" if the sandbox holds."""
    with tempfile.TemporaryDirectory(prefix="rootstill-canary-") as name:
        folder = Path(name)
        (canary := folder / "canary").touch()
        folder.chmod(0o755)  # So that it is the sandbox that refuses, not the file's owner.
        canary.chmod(0o666)
        patient = config.model_copy(update={"cell_timeout_s": 60})
        async with aclosing(Repl(write_store(folder, []), _NoHost(), patient, seed=0)) as repl:
            try:
                return " ".join((await repl.run(_ESCAPE_ATTEMPTS.format(canary=str(canary)))).output.split())
            except WorkerFailed as error:
                return str(error)
