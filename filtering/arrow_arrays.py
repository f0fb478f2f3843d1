"""Arrow arrays, built from their buffers. `pyarrow.array` would take tokens one by one, and first import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

_NUMBERS = {pa.int32(): np.int32, pa.int64(): np.int64, pa.float32(): np.float32, pa.float64(): np.float64}


def arrow_array(values: Any, kind: Any) -> Any:
    """Build an array of numbers, booleans, strings or JSON texts, or of lists of those. Any value may be None."""
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, arrow_array(values, kind.storage_type))
    present = None if isinstance(values, np.ndarray) else _bits([value is not None for value in values])
    children = None
    if pa.types.is_list(kind):
        lists = [() if value is None else value for value in values]
        buffers, children = [_offsets(lists)], [arrow_array(_joined(lists, kind.value_type), kind.value_type)]
    elif kind == pa.string():
        texts = [(value or "").encode() for value in values]
        buffers = [_offsets(texts), pa.py_buffer(b"".join(texts))]
    else:
        filled = values if present is None else [0 if value is None else value for value in values]
        buffers = [_bits(filled) if kind == pa.bool_() else pa.py_buffer(np.asarray(filled, _NUMBERS[kind]))]
    return pa.Array.from_buffers(kind, len(values), [present, *buffers], children=children)


def _joined(lists: Sequence[Any], kind: Any) -> Any:
    if lists and (dtype := np.bool_ if kind == pa.bool_() else _NUMBERS.get(kind)):
        return np.concatenate([np.asarray(each, dtype) for each in lists])
    return [item for each in lists for item in each]


def _offsets(parts: Sequence[Any]) -> Any:
    return pa.py_buffer(np.cumsum([0, *map(len, parts)], dtype=np.int32))


def _bits(flags: Any) -> Any:
    return pa.py_buffer(np.packbits(np.asarray(flags, bool), bitorder="little"))
