"""Results on stdout."""

import json
import sys
from collections.abc import Iterable, Sequence

from rootstill.core.progress import columns, printable


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_text(text: str, end: str = "\n") -> None:
    """Exactly as it is into a pipe; on a terminal, with control characters spelled out."""
    print(printable(text) if sys.stdout.isatty() else text, end=end)


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print_text(columns([headings, *rows]))
