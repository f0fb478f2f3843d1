"""Errors that the command line reports in one line."""

from typing import TYPE_CHECKING

from rootstill.core.redaction import redact

if TYPE_CHECKING:
    from pydantic import ValidationError


class RootstillError(Exception):
    """Something the user can fix. The message names the cause and the fix, and no secret."""

    def __str__(self) -> str:
        return redact(super().__str__())


class EngineError(RootstillError):
    """A model could not be reached or failed. This is never scored as the root's failure."""


class RequestRefused(EngineError):
    """The server answered with an error that may be about this request alone: not overload, not a lost connection."""


class PromptTooLong(RootstillError):
    """A prompt does not fit the model's context. Asking again cannot help."""


def first_problem(error: "ValidationError") -> str:
    """Return the first of pydantic's complaints, as `dotted.key: reason`."""
    problem = error.errors()[0]
    key = ".".join(str(part) for part in problem["loc"])
    reason = "is missing" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
    return f"{key}: {reason}" if key else reason
