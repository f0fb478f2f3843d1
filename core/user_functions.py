"""A user's reward, tool or filter rule: one version for a whole command, called in worker processes."""

import asyncio
import contextlib
import copyreg
import functools
import os
import queue
import re
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import loky

from rootstill.core import function_worker
from rootstill.core.config import FunctionsConfig
from rootstill.core.errors import RootstillError
from rootstill.core.files import file_digest
from rootstill.core.function_worker import LIBRARIES, Loaded, Report, constants_of
from rootstill.core.functions import Function, name_of, spelled
from rootstill.core.hashing import digest
from rootstill.core.manifest import KnownFunction
from rootstill.core.redaction import map_strings, protect, redact, without_known_secrets
from rootstill.core.run_folder import RunFolder

LOAD_S = 900
SLOW_CALL_S, SLOW_FIRST_CALL_S = 0.2, 20
"""Another worker starts once a call has taken this long. A first call gets longer, since it may load a model."""


@dataclass(eq=False)
class _Worker:
    process: Any
    calls: int = 0
    busy_since: float | None = None

    @property
    def is_slow(self) -> bool:
        patience = SLOW_CALL_S if self.calls else SLOW_FIRST_CALL_S
        return self.busy_since is not None and time.monotonic() - self.busy_since > patience


class UserFunction:
    """A function by its `name`, whose `version` changes with the user's code and files that it loads."""

    def __init__(
        self, reference: str | Function, run: RunFolder, limits: FunctionsConfig, *parameters: str, whole: bool = True
    ) -> None:
        """Load the function, which must take `parameters`. Unless `whole`, only code that it can reach counts."""
        self.name, self._reference, self._parameters = name_of(reference), spelled(reference), parameters
        self._run, self._limits, self._sources = run, limits, dict[str, bytes]()
        self._prepare()
        if isinstance(reference, str) and reference.startswith("__main__:"):  # As from a run's stored config.
            reference = getattr(sys.modules["__main__"], self.name, reference)
        if isinstance(reference, str) and re.search("^__main__:|<", reference):
            # No name loads it, but commands that do not call it know it by its record.
            if not (known := [each for each in run.manifest().functions if each.reference == reference]):
                raise self._out_of_reach()
            self._known, self._folder = known[-1], ""
        else:
            loaded, report, state = self._load_first(reference)
            self._sources, self._folder = loaded.sources, loaded.folder
            texts = sorted(text.decode(errors="replace") for text in loaded.sources.values())
            code = [text.replace("\r\n", "\n") for text in (texts if whole else loaded.reached)]
            self._known = self._identify(digest(self.name, code, state), loaded.description, report)
        self.version, self.description = self._known.version, f"`{self.name}{self._known.description}"

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    def is_same(self, other: "UserFunction") -> bool:
        """Say whether a function of another run is this one."""
        ours, theirs = self._known, other._known
        return ours.code == theirs.code and all(theirs.files.get(name, its) == its for name, its in ours.files.items())

    def call(self, *arguments: Any) -> Report:
        """Call the function with a copy of the arguments. If it raises, hangs or crashes, the report has an `error`."""
        return self._call(arguments, {}, lambda: None)

    async def begin(self, *arguments: Any, **keywords: Any) -> asyncio.Future[Report]:
        """Wait for a worker, and return the future of the call that it has begun."""
        begun: futures.Future[Report] = futures.Future()
        begun.set_running_or_notify_cancel()
        call = asyncio.wrap_future(
            self._threads.submit(self._call, arguments, keywords, lambda: begun.set_result(Report()))
        )
        await asyncio.wait([asyncio.wrap_future(begun), call], return_when=asyncio.FIRST_COMPLETED)
        return call

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._stop_all()

    def __getstate__(self) -> dict[str, Any]:
        own = ("_workers", "_idle", "_lock", "_threads", "_stop_all")  # Another machine starts its own.
        return {name: value for name, value in vars(self).items() if name not in own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def _prepare(self) -> None:
        self._workers: list[_Worker] = []
        self._idle: queue.Queue[_Worker] = queue.Queue()
        self._lock, self._threads = threading.RLock(), futures.ThreadPoolExecutor(self._limits.workers)
        self._stop_all = weakref.finalize(self, _stop, self._workers)

    def _load_first(self, reference: str | Function) -> tuple[Loaded, Report, str]:
        """Start a worker. A callable is imported there if that gives the same, and else sent and hashed by value."""
        if isinstance(reference, str):
            place, _, name = reference.strip().rpartition(":")
            if not place or not name:
                raise RootstillError(f"{reference} names no function; write FILE.py:NAME or PACKAGE.MODULE:NAME")
            place = str(Path(place).expanduser().resolve()) if place.endswith(".py") else place
            if place.endswith(".py") and not os.path.isfile(place):
                raise RootstillError(f"there is no file {place} for {reference}; paths start at the working folder")
            return *self._load_from(f"{place}:{name}"), ""
        home, first = self._reference.partition(":")[0], None
        if home != "__main__" and getattr(sys.modules.get(home), self.name, None) is reference:
            with contextlib.suppress(RootstillError):
                first = *self._load_from(f"{home}:{self.name}"), ""
        first = first or self._send(reference, {home})
        there = first[0].constants
        if all(there[it].get(name, value) == value for it in there for name, value in constants_of(it).items()):
            return first
        self._retire(self._idle.get())
        return self._send(reference, {home, *there})

    def _send(self, function: Function, modules: set[str]) -> tuple[Loaded, Report, str]:
        """Load a callable, with what it uses of these modules as they are in this process."""
        from datasets.fingerprint import Hasher  # It follows a function's globals and closure.

        try:
            with _by_value(modules):
                payload = cloudpickle.dumps(function)
                state = Hasher.hash(cloudpickle.loads(payload))
        except Exception as error:
            problem = f"{self.name} cannot be sent to a worker process ({error})"
            raise RootstillError(f"{problem}; put it in a file, and name it as FILE.py:{self.name}") from None
        return *self._load_from(payload), state

    def _out_of_reach(self) -> RootstillError:
        return RootstillError(f"{self._reference} was passed from Python; pass it again, or name its file")

    def _load_from(self, source: str | bytes) -> tuple[Loaded, Report]:
        self._source = source
        report = self._start(worker := self._new_worker())
        self._idle.put(worker)
        return report.value, report

    def _new_worker(self) -> _Worker:
        self._workers.append(worker := _Worker(loky.ProcessPoolExecutor(1)))
        return worker

    def _start(self, worker: _Worker) -> Report:
        arguments = self._source, self._parameters, self._sources, os.getpid()
        if (report := self._ask(worker, LOAD_S, function_worker.load, *arguments)).error:
            self._retire(worker)
            line = "".join(re.findall(r", line \d+", report.traceback)[:1])
            raise RootstillError(f"cannot load {self._reference}{line}: {report.error}")
        report.read -= report.value.sources.keys()
        for secret, stand_in in report.value.secrets.items():
            protect(secret, stand_in)
        return report

    def _take(self) -> _Worker:
        while True:
            with contextlib.suppress(queue.Empty):
                return self._idle.get(timeout=0.05 * bool(self._workers))
            with self._lock:
                if not self._stop_all.alive:
                    raise RootstillError(f"the command that loaded {self.name} has ended")
                is_needed = not self._workers or any(worker.is_slow for worker in self._workers)
                worker = self._new_worker() if is_needed and len(self._workers) < self._limits.workers else None
            if worker:
                self._note_files(self._known, self._start(worker))
                return worker

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any], on_begin: Callable[[], None]) -> Report:
        if not self._folder:
            raise self._out_of_reach()
        worker = self._take()
        worker.busy_since, timeout_s = time.monotonic(), self._limits.timeout_s * (1 if worker.calls else 2)
        on_begin()
        began = time.time() - 0.01  # Files get their times from a coarser clock.
        report = self._ask(worker, timeout_s, function_worker.call, arguments, keywords)
        worker.calls, worker.busy_since = worker.calls + 1, None
        if worker in self._workers:
            self._idle.put(worker)
        unknown = (path for path in report.read if os.path.relpath(path, self._folder) not in self._known.files)
        # One that is as new as the call is the output of a program that the function has run.
        report.written |= {path for path in unknown if os.path.exists(path) and os.path.getmtime(path) > began}
        self._note_files(self._known, report)
        report.value = map_strings(report.value, without_known_secrets)
        return report

    def _ask(self, worker: _Worker, timeout_s: float, *task: Any) -> Report:
        try:
            report: Report = worker.process.submit(*task).result(timeout_s)
            report.error, report.traceback = redact(report.error), redact(report.traceback)
            return report
        except TimeoutError:
            problem = f"it timed out after {timeout_s:g} s; see functions.timeout_s"
        except loky.BrokenProcessPool:
            problem = "its process crashed"
        self._retire(worker)
        return Report(is_lost=True, error=problem, traceback=problem)

    def _retire(self, worker: _Worker) -> None:
        with self._lock, contextlib.suppress(ValueError):
            self._workers.remove(worker)
        _stop([worker])

    def _identify(self, code: str, description: str, report: Report) -> KnownFunction:
        """Return the run's record of this code with its files as they are now, or else a new one."""
        files = self._files(report.read - report.written)
        same_code = [known for known in self._run.manifest().functions if known.code == code]
        for known in reversed(same_code):
            now = files | self._files({os.path.join(self._folder, name) for name in known.files})
            if all(known.files.get(name) == now.get(name) for name in {*now, *known.files} - {*known.written}):
                break
        else:
            version = digest(code, files, len(same_code))[:8]
            known = KnownFunction(reference="", version=version, code=code, files=files, description=description)
        known.reference = self._reference
        self._store(known)
        self._note_files(known, Report(written=report.written))
        return known

    def _files(self, paths: set[str]) -> dict[str, str]:
        own = (path for path in paths if not Path(path).is_relative_to(self._run.path.resolve()))
        return {os.path.relpath(path, self._folder): file_digest(Path(path)) for path in own if os.path.isfile(path)}

    def _note_files(self, known: KnownFunction, report: Report) -> None:
        """Add the files that a call has opened to the function's record."""
        with self._lock:
            written = {os.path.relpath(path, self._folder) for path in report.written if os.path.exists(path)}
            written |= set(known.written)
            read = {name: its for name, its in self._files(report.read).items() if name not in written}
            if changed := [name for name, its in read.items() if known.files.get(name, its) != its]:
                raise RootstillError(f"{changed[0]}, which {self.name} reads, has changed; run the same command again")
            if read.keys() - known.files.keys() or len(written) > len(known.written):
                known.files, known.written = known.files | read, sorted(written)
                self._store(known)

    def _store(self, known: KnownFunction) -> None:
        with self._run.amending() as manifest:
            for earlier in (each for each in manifest.functions if each.version == known.version):  # Another machine's.
                known.files, known.written = earlier.files | known.files, sorted({*earlier.written, *known.written})
            manifest.functions[:] = [*(each for each in manifest.functions if each.version != known.version), known]


def _stop(workers: list[_Worker]) -> None:
    for worker in list(workers):
        worker.process.shutdown(kill_workers=True)


@contextlib.contextmanager
def _by_value(names: set[str]) -> Iterator[None]:
    """Have cloudpickle send the functions of the user's modules whole, those under `functools.cache` too."""
    cached: Any = type(functools.cache(id))
    with contextlib.ExitStack() as undo:
        copyreg.pickle(cached, lambda function: (functools.cache, (function.__wrapped__,)))
        undo.callback(copyreg.dispatch_table.pop, cached)
        for module in map(sys.modules.get, names):
            if (file := getattr(module, "__file__", None)) and not file.startswith(LIBRARIES):
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
