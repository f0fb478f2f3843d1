"""An episode's REPL: runs cells in a worker, times them, and answers their requests."""

import asyncio
import functools
import math
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from rootstill.core import stopwatch
from rootstill.core.config import HarnessConfig
from rootstill.core.files import whole_characters
from rootstill.core.processes import spawn_exit_watchdog
from rootstill.harness.process import Worker
from rootstill.harness.worker.link import INTERRUPT, Frame
from rootstill.rooms.store import Store

TICK_S = 0.05
GRACE_S = 2.0
"""How long an interrupted cell may take to stop, before its process is killed."""
REPLAY_TIME_FACTOR = 4
MAX_REQUESTS = 20_000
RESTARTED = "The REPL was restarted and its variables are lost. The room and the memo are kept."


class Host(Protocol):
    """The object that answers the requests of the REPL's functions."""

    window: int
    """How many prompts of one batch the worker may have in flight."""
    prompt_chars: int
    tools: dict[str, str]
    """What `help` says of each of the user's tools, by its name."""

    @property
    def waiting(self) -> bool:
        """Whether the cell is waiting for sub-agents, which is not its own time."""
        ...

    async def answer(self, request: Frame) -> Any:
        """Return the answer to a request. Raise `ValueError` to pass an error to the cell."""
        ...


@dataclass(frozen=True)
class CellResult:
    output: str
    failed: bool
    finished: bool = False
    timed_out: bool = False


class Repl:
    """A REPL in a sandboxed worker, which starts with the first cell. Close it with `contextlib.aclosing`."""

    def __init__(
        self, store: Store, host: Host, config: HarnessConfig, seed: int, names: str = "plain", watched: bool = False
    ) -> None:
        """Prepare a REPL. `names` is the set of functions that cells get: `plain`, `recursive` or `files`."""
        self._host = host
        self._config = config
        scratch_root, _ = _scratch_root()
        os.makedirs(scratch_root, mode=0o700, exist_ok=True)  # A cleaner of old temporary files may take it.
        self._scratch = tempfile.TemporaryDirectory(dir=scratch_root, ignore_cleanup_errors=True)
        self._setup = {
            "text_file": str(store.text_file.resolve()),
            "documents": {path: (document.start, document.size) for path, document in store.documents.items()},
            "unreadable": store.unreadable,
            "sandbox": config.sandbox,
            "memory": config.memory_mb << 20,
            # Stops threads that spin while the cell's clock is not running.
            "cpu_s": math.ceil(2 * config.max_turns * (config.cell_timeout_s + GRACE_S)) + 60,
            "output_chars": config.output_chars,
            "window": host.window,
            "prompt_chars": host.prompt_chars,
            "tools": host.tools,
            "seed": seed,
            "names": names,
            "review": config.review,
            "watched": watched,
        }
        self._worker: Worker | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._failure: BaseException | None = None

    async def aclose(self) -> None:
        await self._stop()
        self._scratch.cleanup()

    async def run(self, code: str, replay: bool = False) -> CellResult:
        """Run a cell. A `replay` is known to end, so it gets more time, and its `time.sleep` does not wait."""
        with stopwatch.current().paused():
            worker = self._worker = self._worker or await Worker.start(Path(self._scratch.name), self._setup)
        worker.send({"code": code, "skip_sleep": replay})
        serving = self._spawn(self._serve(worker))
        limit = self._config.cell_timeout_s
        timed_out = not await self._wait_for_cell(limit * (REPLAY_TIME_FACTOR if replay else 1), serving)
        if timed_out:
            worker.signal(INTERRUPT)
            await self._wait_for_cell(GRACE_S, serving)
        done = serving.result() if serving.done() else None
        overran = f"The cell was stopped at its time limit of {limit:g} s."
        if done is None:
            await self._stop()
            reason = overran if timed_out else "The REPL process ended."
            return CellResult(f"{reason} {RESTARTED}", failed=True, timed_out=timed_out)
        output = whole_characters(str(done.get("output"))[: self._config.output_chars + 100])
        failed = bool(done.get("failed"))
        if timed_out and failed:
            output += f"{overran} Its variables are kept."
        return CellResult(output, failed, bool(done.get("finished")), timed_out and failed)

    async def _wait_for_cell(self, seconds: float, serving: asyncio.Task[Frame | None]) -> bool:
        """Wait for up to `seconds` of the cell's own time, and return whether it has ended."""
        while seconds > 0 and not serving.done():
            before = time.monotonic()
            await asyncio.wait([serving], timeout=TICK_S)
            if self._failure:
                raise self._failure
            if not self._host.waiting:
                seconds -= min(time.monotonic() - before, 2 * TICK_S)  # A stall of this process is not the cell's.
        return serving.done()

    async def _serve(self, worker: Worker) -> Frame | None:
        while (frame := await worker.receive()) is not None and len(self._tasks) < MAX_REQUESTS:
            if frame.get("op") == "done":
                return frame
            if not isinstance(frame.get("id"), int):
                break
            self._spawn(self._answer(worker, frame))
        return None

    async def _answer(self, worker: Worker, request: Frame) -> None:
        try:
            worker.send({"id": request["id"], "value": await self._host.answer(request)})
        except ValueError as error:
            worker.send({"id": request["id"], "error": str(error)})
        except Exception as error:
            self._failure = error

    def _spawn(self, work: Any) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if worker := self._worker:
            self._worker = None
            await worker.kill()


@functools.cache
def _scratch_root() -> tuple[str, object]:
    """Return a folder that goes when this process does, however it ends, and the watchdog that removes it."""
    folder = tempfile.mkdtemp(prefix="rootstill-scratch-")
    return folder, spawn_exit_watchdog('chmod -R u+rwx "$0"; rm -rf "$0"', folder)
