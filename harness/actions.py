"""What a root's reply asks for: code in a tool call or a fence, or nothing."""

import itertools
import json
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from rootstill.core.files import whole_characters
from rootstill.engines.types import Reply, ToolCall
from rootstill.harness.bare_code import FUNCTIONS, bare_code
from rootstill.harness.calls import CLOSING_TAG, LANGUAGE, MAX_ENDS, TAG, TOOL_NAME, Call, decoded, find_calls, parses
from rootstill.harness.invention import OUTPUT, Cell, invents_output

Form = Literal["tool", "fence", "files"]
"""How a root acts: by code in a tool call, by code in a fence, or by the file tools of the tool loop."""
TOOL = {
    "type": "function",
    "function": {
        "name": TOOL_NAME,
        "description": "Run Python code in the REPL, and get back what it prints.",
        "parameters": {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
    },
}

_FUNCTIONS = "|".join(sorted(FUNCTIONS))
_USES_REPL = re.compile(rf"\b(?:print|help|{_FUNCTIONS})\(|\bcontext(?:\[|\.\w+\(|\))|\bin context:")
_PYTHON_FENCE = re.compile(
    # More may follow the language, except within a sentence: "a ```python block".
    rf"(?:(?<!`)(?=`++[ \t]*+\w++[ \t]*+\r?\n)|(?<![`\w])(?<![\w,] ))"
    rf"(`{{3,}}+)([ \t]*+){LANGUAGE}(?:[ \t]*+|[ \t:]++(?P<rest>[^`\r\n]++))\r?\n",
    re.I,
)
_LABEL = re.compile(r"""(?!(?:import|from|del|raise) )[\w ./-]++|[{(].*+|(?:title|\w*name|file|id|line\w*+)=.*+""")
"""What follows a fence's language and is not yet the code."""
_BARE_FENCE = re.compile(r"(?:^|(?<=:))[ \t]*+`{3,}+(?=[ \t]*+\r?$)", re.M)
_WRAPPED = re.compile(r"\s*(?:```\w*\n(.*)\n```|<(code|python)>(.*)</\2>|`([^`]+)`)\s*", re.S)
_FINAL = re.compile(r"(?<![\w-])FINAL(?:_VAR)?\((?!\d+\)\.\w)")  # Not a file such as "SPA FINAL(1).pdf".
_MEANT_AS_CODE = re.compile(
    rf"""\b(?:print|{_FUNCTIONS})\((?:f?["'\[]|[a-z_]\w*+[(\[,.=]|$)|\b\w+_(?:memo|query|batched)\(\w"""
    r"|\bcontext(?:\[|\.\w+\()|\b(?:list|len)\(context|\bfinish\(\)\W*\Z|<code>|\A\s*\{\s*[\"']code[\"']"
    r"""|\{\s*["']name["']\s*:\s*["']python"""
    r"|^[ \t]*+(?:(?:```|~~~)[ \t]*(?:i?python|py\b|repl|bash|sh\b|shell|tool)|(?:print|finish|python)\("
    r"|import [\w.]+(?: as \w+|(?:, ?[\w.]+)*)$|from [\w.]+ import |for [\w, ]+ in \S+:$|[a-z_]\w* = \S*[(\[{\"'])",
    re.M,
)
_OTHER_TOOL_NAME = re.compile(r"(?:\w+\.)?(?:(?:run|exec|execute)_)?(?:i?python3?|repl|code)(?:_\w+)?", re.I)


@dataclass(frozen=True)
class Action:
    kind: Literal["code", "reply", "empty", "cut_off", "malformed"]
    code: str = ""
    repaired: bool = field(default=False, compare=False)
    """The code is beyond doubt, but was not in the form that the root was asked for."""
    problem: str = field(default="", compare=False)
    """What to tell the root about a malformed reply, if more is known than that."""


def read_action(reply: Reply, form: Form, known: Collection[str] = ()) -> Action:
    """Return what a reply asks for. Several blocks or calls in one reply run in order, as one cell.

    `known` are the names that the root has defined or been given, which tell bare code from an answer.
    """
    if reply.stop == "length":
        return Action("cut_off")
    if reply.tool_calls:
        return _from_calls([_server_call(call) for call in reply.tool_calls], form)
    text = reply.text
    blocks = list(fenced_blocks(text))
    fenced = [(block.cell.code, block.damaged) for block in blocks]
    if fenced and form == "fence":
        return _from_blocks(fenced, repaired=any(block.damaged for block in blocks))
    wrapped = _WRAPPED.fullmatch(text)
    inner = textwrap.dedent((wrapped[1] or wrapped[3] or wrapped[4] or "") if wrapped else text).strip()
    if _FINAL.search(inner) and not fenced and "<tool_call>" not in text:
        return Action("malformed", problem="There is no FINAL here. To deliver a text and end, run finish(answer).")
    if not inner.startswith(("{", "[{")) and (code := bare_code(inner, known)):
        return Action("code", code, repaired=True)
    parsed = find_calls(inner if wrapped else text)
    if parsed.calls and not parsed.unclear:
        action = _from_calls(parsed.calls, form)
        return replace(action, repaired=True) if wrapped else action
    # From a root that has the tool, a block that the prose goes on from may be only an illustration.
    ends_in_a_block = bool(blocks) and not text[blocks[-1].cell.end :].strip() and text.rstrip().endswith(("```", ">"))
    if ends_in_a_block and not TAG.search(text, 0, blocks[-1].cell.start):
        return _from_blocks(fenced, repaired=True)
    if parsed.unclear:
        return Action("malformed", problem=_from_calls(parsed.calls, form).problem)
    if fenced:
        return Action("malformed")
    if (reasoned := find_calls(reply.reasoning)).calls and not reasoned.unclear:
        if reasoned.calls[1:] and invents_output(reply.reasoning, _cells_of_calls(reply.reasoning)):
            return Action("malformed", problem="Run one cell, and wait for its output.")
        return replace(_from_calls(reasoned.calls, form), repaired=True)
    bare = [cell.code for cell in _bare_blocks(text)]
    if form == "fence" and len(bare) == 1 and text.count("```") == 2 and _USES_REPL.search(bare[0]) and parses(bare[0]):
        return Action("code", bare[0], repaired=True)
    if sign := _MEANT_AS_CODE.search(text):
        advice = "If it is your final text, leave that out."
        return Action("malformed", problem=f"Your reply looks like code, because of `{sign[0].strip()[:40]}`. {advice}")
    if any(bare_code(block, known) or (parses(block) and " = " in block) for block in bare):
        return Action("malformed")
    return Action("reply" if text.strip() else "empty")


def up_to_invention(reply: Reply, form: Form) -> Reply | None:
    """Return a reply as far as its first cell, if it goes on to invent an output. That is where it should have stopped.

    Its calls must still be in its text, unless a server has taken them out.
    """
    text = reply.text
    if reply.stop == "length":
        return None
    if calls := reply.tool_calls:  # What stood between them is lost, or is somewhere in the text.
        cells = [Cell(0, 0, _from_calls([_server_call(call)], form).code) for call in calls]
        output = OUTPUT.search(text) if calls[1:] else None
        if not (output or invents_output("", cells)):
            return None
        return replace(reply, text=text[: output.start()].rstrip() if output else text, tool_calls=calls[:1])
    fenced = [block.cell for block in fenced_blocks(text)]
    cells = (fenced if form == "fence" else []) or _cells_of_calls(text) or fenced or _bare_blocks(text)[:1]
    if not (cells and invents_output(text, cells)):
        return None
    kept = replace(reply, text=text[: cells[0].end])
    was_meant = read_action(reply, form).kind == "code" or OUTPUT.search(text, cells[0].end)
    return kept if was_meant and read_action(kept, form).kind == "code" else None


def _cells_of_calls(text: str) -> list[Cell]:
    parsed = find_calls(text)
    pairs = zip(parsed.spans, parsed.calls, strict=False)  # An unclear call has no span.
    return [Cell(*span, _from_calls([call], "tool").code) for span, call in pairs]


def _bare_blocks(text: str) -> list[Cell]:
    """List the blocks whose fence names no language."""
    fences = list(_BARE_FENCE.finditer(text))
    pairs = zip(fences[::2], fences[1::2], strict=False)
    return [
        Cell(one.start(), two.end(), textwrap.dedent(text[one.end() : two.start()]).strip("\r\n")) for one, two in pairs
    ]


class Block(NamedTuple):
    cell: Cell
    damaged: bool


def fenced_blocks(text: str) -> Iterator[Block]:
    """Yield each block of Python. It ends at the first fence or closing tag before which it parses: not in a string."""
    position, attempts = 0, iter(range(MAX_ENDS))
    while opening := _PYTHON_FENCE.search(text, position):
        rest = opening["rest"] or ""
        begin = opening.start("rest") if rest and not _LABEL.fullmatch(rest) else opening.end()
        closing = rf"(?:(?<!`){opening[1]}`*+|{CLOSING_TAG})(?:\s*+{CLOSING_TAG})*+(?=[ \t]*+\r?$)"
        ends = re.compile(closing, re.M).finditer(text, begin)
        first = next((end.span() for end in ends), (len(text), len(text)))
        later = (end.span() for _, end in zip(attempts, ends, strict=False))
        parsing = (span for span in itertools.chain([first], later) if parses(textwrap.dedent(text[begin : span[0]])))
        end, position = next(parsing, first)
        cell = Cell(opening.start(), position, textwrap.dedent(text[begin:end]).rstrip())
        yield Block(cell, bool(opening[2] or rest) or not text.endswith("`", end, position))


def prose_of(text: str) -> str:
    """Return what a reply says before its first block of code."""
    return _PYTHON_FENCE.split(text, maxsplit=1)[0].strip()


def with_tool_calls(reply: Reply, turn: int) -> Reply:
    """Move well-formed tool calls out of a reply's text, as a chat server's parser would. Others stay there."""
    parsed = find_calls(reply.text)
    if parsed.unclear or not parsed.calls or any(call.repaired for call in parsed.calls):
        return reply
    calls = (ToolCall(f"call_{turn}_{n}", call.name, json.dumps(call.arguments)) for n, call in enumerate(parsed.calls))
    return replace(reply, text=parsed.prose, tool_calls=tuple(calls))


def _server_call(call: ToolCall) -> Call:
    return Call(call.name, decoded(call.arguments), repaired=not call.arguments.lstrip().startswith("{"))


def _from_blocks(blocks: Sequence[tuple[str, bool]], repaired: bool) -> Action:
    if any(damaged and not parses(code) for code, damaged in blocks):
        return Action("malformed")
    code = "\n".join(code for code, _ in blocks)
    return Action("code", code, repaired) if code.strip() else Action("empty")


def _from_calls(calls: Sequence[Call], form: Form) -> Action:
    blocks, mended = [], False
    for call in calls:
        if call.name in FUNCTIONS:
            problem = f"`{call.name}` is no tool but a function in the REPL: write {call.name}(...) in your code."
            return Action("malformed", problem=problem)
        if not _OTHER_TOOL_NAME.fullmatch(call.name):
            return Action("malformed", problem="There is no such tool. The documents are in `context`, in the REPL.")
        if not isinstance(call.arguments, dict) or not isinstance(code := call.arguments.get("code"), str):
            return Action("malformed")
        if "\n" not in code and "\\n" in code and not parses(code) and parses(unescaped := code.replace("\\n", "\n")):
            code, mended = unescaped, True  # Granite does this to its line breaks.
        if code.lstrip().startswith("```") and (inner := [it.cell for it in fenced_blocks(code)] or _bare_blocks(code)):
            code, mended = "\n".join(cell.code for cell in inner), True
        blocks.append((whole_characters(code), False))
    return _from_blocks(
        blocks, mended or form != "tool" or any(call.repaired or call.name != TOOL_NAME for call in calls)
    )
