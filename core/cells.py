"""Text in a CSV file's cells, which a spreadsheet must not run."""

import re

_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def guarded(cell: object) -> object:
    """Put an apostrophe before text that begins like a formula."""
    return f"'{cell}" if str(cell).lstrip()[:1] in tuple("=+-@") else cell


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)
