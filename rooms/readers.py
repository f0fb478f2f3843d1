"""From a file to the text that the models see."""

from pathlib import Path

from rootstill.core.files import read_text

VERSION = 1
"""Raise it when a reader's output changes, so that stored text is made again."""
TEXT_SUFFIXES = (".txt", ".md", ".csv", ".json")


class Unreadable(Exception):
    """The message is the reason, which the user and the root both see."""


def read_document(path: Path) -> str:
    if path.suffix.lower() not in TEXT_SUFFIXES:
        raise Unreadable(f"not a text document ({', '.join(TEXT_SUFFIXES)})")
    try:
        text = read_text(path)
    except OSError as error:
        raise Unreadable(error.strerror) from None
    if "\0" in text:
        raise Unreadable("holds binary data, or UTF-16 with no byte-order mark")
    return text
