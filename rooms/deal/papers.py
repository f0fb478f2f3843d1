"""A document of a deal room before it has a path, and its bytes as a file."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from rootstill.rooms.building import spell_amount, spell_date

Form = Literal["docx", "pdf", "eml", "xlsx"]


class Dollars(int):
    """An amount, which a sheet holds as a number."""

    def __str__(self) -> str:
        return spell_amount(int(self))


Row = tuple[object, ...]
Line = str | Row


def spelled(value: object) -> str:
    if isinstance(value, tuple):
        return " | ".join(map(str, value))
    return spell_date(value) if isinstance(value, datetime.date) else str(value)


@dataclass(frozen=True, eq=False)
class Paper:
    folder: str
    label: str
    """What its file is called, such as "Letter". That never says whom it concerns."""
    form: Form
    """Its extension as an Office file."""
    lines: Sequence[Line]
    """The title, and then paragraphs and the rows of tables."""
    slots: Mapping[str, Any] = field(default_factory=dict)
    """The values that its template was given."""

    @cached_property
    def text(self) -> str:
        ends = (
            "\n" if isinstance(line, tuple) and isinstance(following, tuple) else "\n\n"
            for line, following in zip(self.lines, [*self.lines[1:], ""], strict=True)
        )
        return "".join(spelled(line) + end for line, end in zip(self.lines, ends, strict=True))[:-1]

    def line_with(self, value: object) -> str:
        """Return the first paragraph or row that states a value."""
        wanted = spelled(value).casefold()
        return next(text for text in map(spelled, self.lines) if wanted in text.casefold())

    def as_office_file(self) -> tuple[Form, bytes]:
        from rootstill.rooms import office  # Slow to import, and seldom needed.

        if self.form == "xlsx":
            return "xlsx", office.sheet_file([it if isinstance(it, tuple) else (it,) for it in self.lines], Dollars)
        title, *paragraphs = self.text.strip().split("\n\n")
        if self.form == "eml":
            return "eml", office.mail_file(title, paragraphs, self.slots["target_short"].lower(), self.slots["date"])
        if self.form == "pdf" and office.fits_pdf(self.text):
            return "pdf", office.pdf_file(title, paragraphs)
        return "docx", office.word_file(title, paragraphs)
