"""The user's own functions, which a config names as `file.py:name` or `package.module:name`, or holds as callables."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

Function = Callable[..., Any]


def _validated(reference: Any) -> str | Function:
    if not (callable(reference) or isinstance(reference, str)):
        raise ValueError("must name a function, as in my_task.py:reward")
    return reference  # type: ignore[no-any-return]


def spelled(reference: str | Function) -> str:
    """Write a reference as text. One to a function from a notebook can be read, but not loaded again."""
    if isinstance(reference, str):
        return reference
    name = getattr(reference, "__qualname__", f"<object>.{type(reference).__name__}")
    return f"{getattr(reference, '__module__', '')}:{name}"


FunctionRef = Annotated[str | Function, PlainValidator(_validated), PlainSerializer(spelled, when_used="json")]


def name_of(reference: str | Function) -> str:
    return spelled(reference).rpartition(":")[2].rpartition(".")[2]
