"""The worker's side of `schema=`: from a Python type to a JSON schema, and from replies to values."""

import enum
import json
import types
import typing
from collections.abc import Mapping, Sequence, Set
from typing import Any, NoReturn

FAILED = "[sub-agent call failed: "
"""How the harness begins a failed reply. No JSON begins so."""
_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "NoneType": "null"}
_TYPES |= {"list": "array", "tuple": "array", "set": "array", "dict": "object"}
_MARKS_A_SCHEMA = {"properties", "enum", "const", "anyOf", "oneOf", "allOf", "$ref", "$schema"}


class Failure:
    """What stands for a reply that failed, was cut off or does not fit its schema. Printing it gives the reason."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(f"{self._text} is no answer; leave such replies out with isinstance(reply, Failure)")

    __bool__ = __len__ = __iter__ = __getitem__ = __contains__ = __int__ = __float__ = get = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __add__ = __radd__ = _refuse


def value_of(reply: str) -> Any:
    """Return the value of a reply that the harness has checked."""
    return Failure(reply) if reply.startswith(FAILED) else json.loads(reply)


def joined(values: list[Any], schema: str) -> Any:
    """Return one value for a document's parts: their lists end to end, or the value on which they agree."""
    if failures := [value for value in values if isinstance(value, Failure)]:
        return failures[0]
    keywords = json.loads(schema)
    if keywords.get("type") == "array" and keywords.keys() <= {"type", "items", "title", "description"}:
        return [item for value in values for item in value]
    if all(value == values[0] for value in values):
        return values[0]
    return Failure(f"[read in {len(values)} parts, whose replies differ; job.parts() gives each]")


def mention_failures(values: list[Any]) -> None:
    """Tell the root of failures, which code such as `values.count("yes")` would pass over."""
    if failures := [value for value in values if isinstance(value, Failure)]:
        print(f"[{len(failures)} of {len(values)} replies are a Failure, such as {failures[0]}]")


def schema_text(schema: object) -> str:
    """Return, as JSON, the schema that the root means."""
    try:
        return json.dumps(_schema(schema), default=_schema, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except RecursionError:
        raise ValueError("bad schema: it refers to itself, or is nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"bad schema: {error}") from None


def _schema(given: Any) -> dict[str, Any]:
    match given:
        case str() if given.lstrip().startswith("{"):
            return _schema(json.loads(given))
        case str() if given in _TYPES or given in _TYPES.values():
            return {"type": _TYPES.get(given, given)}
        case {"type": str() | [str(), *_]}:
            return dict(given)
        case dict():
            return given if not given or given.keys() & _MARKS_A_SCHEMA else _object(given)
        case [str(), str(), *_]:
            return {"enum": list(given)}
        case [item]:
            return {"type": "array", "items": _schema(item)}
    return _generic(given) if typing.get_args(given) else _class(typing.get_origin(given) or given)


def _generic(given: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(given), typing.get_args(given)
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_schema(each) for each in arguments]}
    if origin is tuple and ... not in arguments:
        size = len(arguments)
        return {"type": "array", "prefixItems": list(map(_schema, arguments)), "minItems": size, "maxItems": size}
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return {"type": "object", "additionalProperties": _schema(arguments[-1])}
    if isinstance(origin, type) and issubclass(origin, Sequence | Set):
        return {"type": "array", "items": _schema(arguments[0])}
    return _class(given)


def _class(given: Any) -> dict[str, Any]:
    if given is Any:
        return {}
    if isinstance(given, type):
        if given.__name__ in _TYPES:
            return {"type": _TYPES[given.__name__]}
        if given.__name__ == "date":
            return {"type": "string", "format": "date"}
        if issubclass(given, enum.Enum):
            return {"enum": [member.value for member in given]}
        if hasattr(given, "model_json_schema"):
            return dict(given.model_json_schema())
        if fields := typing.get_type_hints(given):
            return _object(fields)
    raise ValueError(f'{given!r:.60} is no JSON schema, and no type such as int, list[str] or {{"year": int}}')


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    properties = {name: _schema(each) for name, each in fields.items()}
    return {"type": "object", "properties": properties, "required": list(fields), "additionalProperties": False}
