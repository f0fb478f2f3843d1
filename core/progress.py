"""What a stage did goes to stdout. Stderr has only progress bars and errors."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from rootstill.core.records import Activity
from rootstill.core.redaction import redact

LOG_EVERY_S = 30
SAVE_EVERY_S = 1
PROGRESS_FILE: ContextVar[Path | None] = ContextVar("progress_file", default=None)
"""Where each bar is kept for `rootstill status`."""

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """Spell out control characters, so that room and model text cannot drive the terminal."""
    return text.translate(_CONTROLS)


def columns(rows: Sequence[Sequence[object]]) -> str:
    """A table that is never cut to the terminal's width, since users copy ids out of it."""
    lines = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in lines)


def note(message: str) -> None:
    print(printable(redact(message)), flush=True)


@contextmanager
def reporting_to(file: Path) -> Iterator[None]:
    file.unlink(missing_ok=True)
    token = PROGRESS_FILE.set(file)
    try:
        yield
    finally:
        PROGRESS_FILE.reset(token)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call once per finished item: a bar on a terminal, a line now and then in a log."""
    columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=_console, transient=True, disable=not _console.is_terminal) as bar:
        task = bar.add_task(label, total=total)
        done, logged, started, saved, file = 0, time.monotonic(), time.time(), 0.0, PROGRESS_FILE.get()

        def save() -> None:
            nonlocal saved
            if file and (done == total or time.time() - saved > SAVE_EVERY_S):
                Activity(stage=label, done=done, total=total, started=started, updated=time.time()).save(file)
                saved = time.time() if done else 0.0

        def advance() -> None:
            nonlocal done, logged
            done += 1
            bar.advance(task)
            save()
            if not _console.is_terminal and time.monotonic() - logged > LOG_EVERY_S:
                _console.print(f"{label}: {done}/{total}")
                logged = time.monotonic()

        save()
        yield advance
