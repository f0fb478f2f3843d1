"""Results on stdout."""

import json
import sys
from collections.abc import Iterable, Sequence

from rootstill.core.progress import printable


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_text(text: str, end: str = "\n") -> None:
    """Exactly as it is into a pipe; on a terminal, with control characters spelled out."""
    print(printable(text) if sys.stdout.isatty() else text, end=end)


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that are never cut to the terminal's width, since users copy ids out of them."""
    lines = [list(headings), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        print_text("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
