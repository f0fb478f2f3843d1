"""What a root may ask of a sub-agent's reply: a limit on its length, and a JSON schema.

The schema is untrusted. It is reduced to keywords whose check takes bounded time and fetches nothing.
"""

import functools
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jsonschema
import orjson
import pydantic_core

from rootstill.core.hashing import digest

MAX_SCHEMA_CHARS = 8000
MAX_SUBSCHEMAS = 200
MAX_DEPTH = 16
MAX_PATTERNS = 16
MAX_COUNT = 10_000
"""The largest `maxItems` and the like. A server's grammar may grow with it."""

_ONE = {"items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"}
_SEVERAL = {"anyOf", "oneOf", "allOf", "prefixItems"}
_COUNTS = {f"{end}{what}" for end in ("min", "max") for what in ("Items", "Length", "Properties")}
_PLAIN = {"type", "enum", "const", "required", "format", "description", "uniqueItems", "multipleOf"}
_PLAIN |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_UNUSED = {"$schema", "$id", "$comment", "$defs", "definitions", "title", "default", "examples", "deprecated"}
_IN_WORDS = {
    '{"type":"string"}': "the answer, in double quotes.",
    '{"type":"integer"}': "the answer, as a number.",
    '{"type":"number"}': "the answer, as a number.",
    '{"type":"boolean"}': "the answer, as true or false.",
}
"""Shown such a schema, a small model tries to write an object. Held to the grammar, it answers `0` or `"{"`."""
_FENCED = re.compile(r"```(?:json)?(.*)```", re.S | re.I)


@dataclass(frozen=True)
class ReplyForm:
    max_tokens: int | None = None
    """If given, it takes the place of `subagent.max_tokens`."""
    schema: str | None = None
    """As JSON, from `checked_schema`."""

    @property
    def key(self) -> str:
        """A hash of the options, which is empty if there are none."""
        return digest(self.max_tokens, self.schema) if self.max_tokens or self.schema else ""

    @property
    def note(self) -> str:
        """What the sub-agent is told. It ends the prompt, so that a prefix cache serves any form."""
        if not self.schema:
            return ""
        return f"\n\nReply with only {_IN_WORDS.get(self.schema) or f'JSON that fits this schema: {self.schema}'}"


def requested_form(request: dict[str, Any], context_tokens: int) -> ReplyForm:
    """Read the options of a cell's request. Raise `ValueError`, in one line, if they are wrong."""
    limit, schema = request.get("max_tokens"), request.get("schema")
    if limit is not None and (type(limit) is not int or limit < 1):
        raise ValueError("max_tokens must be a whole number above 0")
    return ReplyForm(limit and min(limit, context_tokens), None if schema is None else checked_schema(str(schema)))


@functools.lru_cache(maxsize=64)
def checked_schema(text: str) -> str:
    """Return a schema as compact JSON, with each `$ref` written out. Raise `ValueError` if it cannot be used."""
    try:
        _require(len(text) <= MAX_SCHEMA_CHARS, f"it has over {MAX_SCHEMA_CHARS} characters")
        schema = _Reducer(whole := _load(text)).reduce(whole)
        compact = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
        _require(len(compact) <= MAX_SCHEMA_CHARS, f"it has over {MAX_SCHEMA_CHARS} characters")
        _require(isinstance(schema, dict), "it must be a dict")
        jsonschema.Draft202012Validator.check_schema(schema, format_checker=None)
    except jsonschema.SchemaError as error:
        raise ValueError(f"bad schema: {_describe(error)}") from None
    except ValueError as error:
        raise ValueError(f"bad schema: {_one_line(str(error))}") from None
    return compact


def checked_reply(text: str, schema: str) -> str:
    """Return a reply's JSON, without any fence. Raise `ValueError`, with the reason, unless it fits `schema`."""
    text = (fenced[1] if (fenced := _FENCED.fullmatch(text.strip())) else text).strip()
    try:
        value = _load(text)
    except ValueError:
        raise ValueError(f"the reply is not JSON: {text[:80]!r}") from None
    if error := next(_validator(schema).iter_errors(value), None):
        raise ValueError(f"the reply does not fit the schema: {_describe(error)}")
    return text


class _Reducer:
    """Copies a schema, with only the keywords that are safe to check, and within limits on its size."""

    def __init__(self, whole: Any) -> None:
        self._whole = whole
        self._subschemas, self._patterns = itertools.count(1), itertools.count(1)

    def reduce(self, schema: Any, depth: int = 0) -> Any:
        _require(depth <= MAX_DEPTH, "it refers to itself, or is nested too deeply")
        _require(next(self._subschemas) <= MAX_SUBSCHEMAS, f"it has over {MAX_SUBSCHEMAS} parts")
        if not isinstance(schema, dict):
            return schema  # `check_schema` refuses all but a bool.
        reduced = {
            key: self._value(key, value, depth + 1) for key, value in schema.items() if key not in {*_UNUSED, "$ref"}
        }
        if "$ref" not in schema:
            return reduced
        target = self.reduce(self._target(schema["$ref"]), depth + 1)
        return target | reduced if reduced.keys() <= {"description"} else {"allOf": [target, reduced]}

    def _value(self, key: str, value: Any, depth: int) -> Any:
        if key in _ONE:
            return self.reduce(value, depth)
        if key in _SEVERAL:
            _require(isinstance(value, list), f"{key} must be a list")
            return [self.reduce(each, depth) for each in value]
        if key == "properties":
            _require(isinstance(value, dict), f"{key} must be a dict")
            return {name: self.reduce(each, depth) for name, each in value.items()}
        if key in _COUNTS:
            _require(type(value) is int and value <= MAX_COUNT, f"{key} must be a whole number up to {MAX_COUNT}")
        elif key == "pattern":
            _require(next(self._patterns) <= MAX_PATTERNS, f"it has over {MAX_PATTERNS} patterns")
            _require(isinstance(value, str), "pattern must be a str")
            _compiled(value)
        else:
            _require(key in _PLAIN, f"the keyword {key!r} is not supported; an object's fields go in `properties`")
        return value

    def _target(self, reference: Any) -> dict[str, Any]:
        place = re.fullmatch(r"#/(\$defs|definitions)/(.+)", str(reference))
        named = self._whole.get(place[1]) if place else None
        target = named.get(place[2]) if place and isinstance(named, dict) else None
        if not isinstance(target, dict):
            raise ValueError('a $ref must name one of its own $defs, as in "#/$defs/name"')
        return target


def _load(text: str) -> Any:
    """Parse JSON that can be sent on: with no NaN, no half of a character, and no deep nesting."""
    try:
        orjson.dumps(value := orjson.loads(text))
    except orjson.JSONEncodeError:
        raise ValueError("it is nested too deeply") from None
    return value


@functools.lru_cache(maxsize=MAX_PATTERNS)
def _compiled(pattern: str) -> pydantic_core.SchemaValidator:
    """Compile a pattern with Rust's engine, which takes linear time. Python's own can take for ever."""
    try:
        return pydantic_core.SchemaValidator(pydantic_core.core_schema.str_schema(pattern=pattern))
    except pydantic_core.SchemaError:
        raise ValueError(f"the pattern {pattern[:60]!r} is wrong or too large, or looks ahead or back") from None


def _check_pattern(_: object, pattern: str, value: object, __: object) -> Iterator[jsonschema.ValidationError]:
    if isinstance(value, str) and not _compiled(pattern).isinstance_python(value):
        yield jsonschema.ValidationError(f"{value[:80]!r} does not match {pattern!r}")


_Validator = jsonschema.validators.extend(jsonschema.Draft202012Validator, {"pattern": _check_pattern})


@functools.lru_cache(maxsize=64)
def _validator(schema: str) -> Any:
    return _Validator(json.loads(schema), format_checker=jsonschema.FormatChecker(["date", "email", "uuid"]))


def _describe(error: jsonschema.ValidationError | jsonschema.SchemaError) -> str:
    place = ".".join(map(str, error.absolute_path))
    return _one_line(f"at {place}, {error.message}" if place else error.message)


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 200 else f"{text[:100]} ... {text[-95:]}"


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
