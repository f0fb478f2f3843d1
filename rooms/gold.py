"""A table's gold answers, in the forms that datasets, pandas and spreadsheets give them."""

import ast
import contextlib
import json
import math
import re
import warnings
from typing import Any

_MISSING = re.compile(r"|nan|NaN|NaT|null|NULL|<NA>|\\N|#[A-Z/0_]{3,12}[!?]|#N/A|#NV|#{3,}|Err:\d+")
"""What tools write for a value that they lack, and a spreadsheet's errors."""
_ANSWER_KEYS = ("text", "answer", "value", "aliases", "ground_truth")
_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ITEM = re.compile(rf"{_QUOTED}|[-+]?[\d.]++(?:[eE][-+]?\d+)?")
_PLAIN_LIST = re.compile(rf"[\[({{]\s*+(?:(?:{_ITEM.pattern})[\s,]*+)*+[\])}}]")
_WRAPPERS = [
    (re.compile(r"(?:datetime\.)?date(?:time)?\((\d{4}), ?(\d\d?), ?(\d\d?)(?:, ?0)*\)"), r"'\1-\2-\3'"),
    (re.compile(r"\b(?:np\.\w{1,12}|Decimal)\(([^()]{1,200})\)"), r"\1"),
    (re.compile(r"\b(?:array|dict_keys|frozenset)\(([\[{][^\[\]{}]*+[\]}])(?:,\s*dtype=[^()]{1,20})?\)"), r"\1"),
]


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_MISSING.fullmatch(value.strip()))
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def unwrapped(text: str) -> str:
    """Take Python's wrappers off printed values, so that `np.int64(9)` becomes `9`."""
    for pattern, replacement in _WRAPPERS:
        text = pattern.sub(replacement, text)
    return text


def collection_in(text: str) -> list[Any] | dict[Any, Any] | None:
    """Read a list, set, tuple or mapping as JSON, Python or NumPy prints it. Return None for any other text."""
    if not (text := unwrapped(text.strip())).startswith(("[", "(", "{")):
        return None
    with contextlib.suppress(ValueError, RecursionError):
        value: list[Any] | dict[Any, Any] = json.loads(text)
        return value or []
    with (
        contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if re.fullmatch(r"\([\d.]+(?:,\d{3})*(?:\.\d+)?\)", text):  # An accountant's negative number.
            return None
        if _PLAIN_LIST.fullmatch(text):  # Python would join NumPy's `['a' 'b']` into one text.
            return [ast.literal_eval(item) for item in _ITEM.findall(text)]
        if isinstance(found := ast.literal_eval(text), list | tuple | set | dict):
            return found if isinstance(found, dict) else list(found)
    return None


def gold_values(cell: Any) -> list[str]:
    """List the values in a gold cell, as text. Raise ValueError, with the cause, if it holds none that can be used."""
    if is_missing(cell):
        raise ValueError("is blank" if cell is None or not str(cell).strip() else "is an error or a missing value")
    found = collection_in(cell) if isinstance(cell, str) else None
    return _flattened(cell if found is None else found)


def _flattened(value: Any) -> list[str]:
    if isinstance(value, dict):
        if not (keys := [key for key in _ANSWER_KEYS if key in value]):
            raise ValueError(f"is a mapping with none of the keys {', '.join(_ANSWER_KEYS)}")
        value = [value[key] for key in keys]
    if isinstance(value, list | tuple | set):
        values = [text for item in value for text in _flattened(item)]
        if not values and any(not isinstance(item, list | dict) for item in value):
            raise ValueError("is blank")
        return values
    return [] if value is None or value != value or not str(value).strip() else [str(value).strip()]
