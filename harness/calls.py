"""Finds the tool calls in a reply's text, in the forms of Qwen, GLM and Hermes (JSON), whole or damaged.

A damaged call is recovered only where its code is beyond doubt. Otherwise the root is told, and nothing runs.
"""

import ast
import contextlib
import itertools
import json
import re
import textwrap
import warnings
from dataclasses import dataclass
from typing import Any

TOOL_NAME = "python"
LANGUAGE = r"(?:i?python3?|py|repl|tool_code)"
"""What models write after a fence to mean Python."""
MAX_CALLS = 200
"""A reply with more is a model in a loop."""
MAX_ENDS = 50
"""How many possible ends of a piece of code are tried, since a string in it may look like its end."""

_OPENING_TAG = r"<\|?tool_call\|?>|<function=[^<>\n]*>|<parameter=code>|<arg_key>|<arg_value>"
CLOSING_TAG = r"</(?:tool_call|function|parameter|arg_key|arg_value)>"
TAG = re.compile(r"</?\|?(?:tool_call|function[=>]|parameter[=>]|arg_key|arg_value)|(?:tool_call|arg_key|arg_value)>")
"""Any part of a call's frame, even a broken one."""
_JSON_CALL = r"""(?:\[\s*)?\{\s*["'](?:name|arguments|function|type)["']\s*:"""
_ARGUMENTS = r"""["'](?:arguments|parameters)["']\s*:"""
_START = re.compile(
    rf"(?:^{TOOL_NAME}\s*+)?(?:{_OPENING_TAG})|^[ \t]*+(?={_JSON_CALL})[^\0]{{0,300}}?{_ARGUMENTS}", re.M
)
# Each ends at its whole closing sequence, since code may hold a part of it.
_QWEN = re.compile(
    r"<tool_call>\s*<function=([^>\n]*)>\s*<parameter=code>\n?(.*?)\n?</parameter>\s*</function>\s*</tool_call>", re.S
)
_GLM = re.compile(
    r"<tool_call>\s*([\w.-]+)\s*<arg_key>code</arg_key>\s*<arg_value>(.*?)</arg_value>\s*</tool_call>", re.S
)
_BEFORE_JSON = re.compile(rf"(?:\s*<\|?tool_call\|?>)*+\s*+(?P<fence>```(?:json)?\s*+)?(?={_JSON_CALL})")
_BEFORE_CODE = re.compile(
    rf"(?:\s*(?:{_OPENING_TAG}|{CLOSING_TAG}|(?:{TOOL_NAME}|code|{TOOL_NAME}code)(?=\s*</?(?:arg_|parameter=))))+\n?"
)
_AFTER_CODE = re.compile(rf"(?:{CLOSING_TAG}\s*)+")
_BEFORE_BARE_CODE = re.compile(
    rf"<\|?tool_call\|?>(?:\s*+{LANGUAGE}(?:[ \t:]*+\r?\n|[ \t:]++|(?=`))|[ \t]*+\r?\n|[ \t]*+(?=`))(?!\s*+<)", re.I
)
_FENCE = re.compile(rf"\s*+`{{3,}}+[ \t]*+(?:{LANGUAGE}\b[^`\n]*+|\r?)\n", re.I)
_CODE_END = re.compile(
    rf"(?:(?<!`)`{{3,}}+(?=[ \t\r]*+(?:$|</))|{CLOSING_TAG})(?:\s*+{CLOSING_TAG})*+|(?P<nothing>\Z)", re.M
)
_NAME = re.compile(r"<function=([^<>\n]*)>|<tool_call>\s*([\w.-]+)\s*(?:<arg_key>|</tool_call>|\()")
_EXAMPLE = re.compile(
    r"\b(?:for example|for instance|an example|e\.g\.|such as|looks? like(?: this)?|would be)\W*\Z", re.I
)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Any
    repaired: bool = False


@dataclass(frozen=True)
class Parsed:
    """A text split into its calls and the prose around them."""

    calls: tuple[Call, ...]
    prose: str
    unclear: bool = False
    """It holds a call that is only quoted, or too damaged to read, so none of it should run."""
    spans: tuple[tuple[int, int], ...] = ()
    """Where each call stands in the text."""


def syntax_tree(code: str) -> ast.Module | None:
    """Parse `code`, or return None if it is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parses(code: str) -> bool:
    return syntax_tree(code) is not None


def find_calls(text: str) -> Parsed:
    """Split a text into calls and prose."""
    calls: list[Call] = []
    prose: list[str] = []
    spans: list[tuple[int, int]] = []
    position = 0
    while start := _START.search(text, position):
        prose.append(text[position : start.start()])
        readers = _whole_call, _json_calls, _damaged
        read = next(filter(None, (reader(text, start.start()) for reader in readers)), None)
        if not read or len(calls) > MAX_CALLS or _is_quoted("".join(prose), text[read[1] :]):
            name = _NAME.search(text, start.start())
            return Parsed((Call((name[1] or name[2]).strip(), None),) if name else (), text, unclear=True)
        calls += read[0]
        spans += [(start.start(), read[1])] * len(read[0])
        position = read[1]
    prose.append(text[position:])
    # A stray closing tag beside a call is harmless. After other text it may be the end of a call that we missed.
    tidy = [piece[stray.end() :] if (stray := _AFTER_CODE.match(piece)) else piece for piece in map(str.strip, prose)]
    if any(map(TAG.search, tidy)):
        return Parsed((), text, unclear=True)
    if tidy != [piece.strip() for piece in prose]:
        calls = [Call(call.name, call.arguments, repaired=True) for call in calls]
    return Parsed(tuple(calls), "\n".join(filter(None, tidy)), not calls and bool(TAG.search(text)), tuple(spans))


def _is_quoted(before: str, after: str) -> bool:
    """Return whether a call between these texts is an example: in a fence, in quotation marks or within a sentence."""
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    in_marks = (
        line_before.count("`") % 2 or line_before.endswith(('"', "\u201c")) or line_before.lstrip().startswith(">")
    )
    in_sentence = line_before.strip() and re.match(r"\s*[a-z,.;)]", line_after)
    announced = _EXAMPLE.search(line_before[-80:]) or (after.strip() and _EXAMPLE.search(before[-80:]))
    return bool(before.count("```") % 2 or in_marks or in_sentence or announced)


def _in_comment(code: str, pattern: str) -> bool:
    """Return whether `pattern` follows a `#` on any line, where debris would not keep the code from parsing."""
    return any(re.search(pattern, line.partition("#")[2]) for line in code.splitlines())


def _whole_call(text: str, start: int) -> tuple[list[Call], int] | None:
    """Read an undamaged call of Qwen's or GLM's, and return it with its end."""
    if not (match := _QWEN.match(text, start) or _GLM.match(text, start)):
        return None
    code = match[2]
    has_tag = TAG.search(code) or any("<" in word or ">" in word for word in (*code.split()[:1], *code.split()[-1:]))
    if has_tag and (not parses(code) or _in_comment(code, r"</|\w>")):  # Then it is no part of a string.
        return None
    return [Call(match[1].strip(), {"code": code})], match.end()


def _damaged(text: str, start: int) -> tuple[list[Call], int] | None:
    """Read valid Python, fenced or bare, from any opening tags to any closing ones or a fence's end."""
    bare = _BEFORE_BARE_CODE.match(text, start)
    head = bare or _BEFORE_CODE.match(text, start)
    if not head or (not bare and head[0].rstrip().endswith(("tool_call>", "<arg_key>"))):
        return None
    begin, name = (_FENCE.match(text, head.end()) or head).end(), _NAME.search(head[0])
    for end in itertools.islice(_CODE_END.finditer(text, begin), MAX_ENDS):
        code = textwrap.dedent(text[begin : end.start()]).strip("\r\n")
        if (bare or not (end.lastgroup or TAG.search(code))) and _is_only_code(code):
            return [Call(name[1].strip() if name and name[1] else TOOL_NAME, {"code": code}, repaired=True)], end.end()
    return None


def _is_only_code(code: str) -> bool:
    """Return whether what a damaged frame holds is valid Python, and is no name, JSON or piece of the frame."""
    is_debris = re.match(r"""\s*+(?:\w*+\s*+\Z|[{\[]|"(?!")|python\()""", code) or _in_comment(
        code, r"<[/\w]|\w>|[<>]\s*$"
    )
    return not is_debris and parses(code)


def _json_calls(text: str, start: int) -> tuple[list[Call], int] | None:
    """Read a JSON call or a list of them, with or without its tags."""
    if not (head := _BEFORE_JSON.match(text, start)):
        return None
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, head.end())
        intact = head[0].strip() == "<tool_call>" and isinstance(value, dict)
    except (ValueError, RecursionError):
        end = closing if (closing := text.find("</tool_call>", head.end())) >= 0 else len(text)
        value, intact = _loose_json(text[head.end() : end].strip()), False
    fence = r"(?:\s*+```)?" if head["fence"] else ""
    tail = re.compile(rf"[\s}}]*+{fence}\s*+</tool_call>|\}}*+{fence}").match(text, end)
    assert tail
    calls = [json_call(item) for item in (value if isinstance(value, list) else [value])]
    if not calls or None in calls:
        return None
    intact = intact and tail[0].strip() == "</tool_call>"
    return [Call(call.name, call.arguments, call.repaired or not intact) for call in calls if call], tail.end()


def _loose_json(text: str) -> Any:
    """Read an object that lacks its closing braces, or is written as a Python literal."""
    for braces in ("}", "}}"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text + braces, strict=False)
    errors = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
    with contextlib.suppress(*errors), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)
    return None


def json_call(value: Any) -> Call | None:
    """Read a decoded call, whose arguments may be an object or JSON in a string."""
    inner = value.get("function", value) if isinstance(value, dict) else None
    if not isinstance(inner, dict) or not isinstance(inner.get("name"), str):
        return None
    arguments = decoded(given := inner.get("arguments", inner.get("parameters", {})))
    return Call(inner["name"].strip(), arguments, repaired=arguments is not given or "arguments" not in value)


def decoded(arguments: Any) -> Any:
    """Decode arguments that are JSON in a string, however often they were encoded. Anything else is left as it is."""
    while isinstance(arguments, str):
        try:
            arguments = json.loads(arguments, strict=False)
        except (ValueError, RecursionError):
            break
    return arguments
