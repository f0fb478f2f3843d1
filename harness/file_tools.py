"""The tool loop that an RLM is compared with: LAB's file tools and no shell. They run in the REPL's sandbox."""

import contextlib
import json
import re
from dataclasses import replace
from typing import Any

from rootstill.engines.types import Reply, ToolCall
from rootstill.harness.actions import Action
from rootstill.harness.calls import TAG, json_call
from rootstill.harness.invention import Cell, invents_output
from rootstill.harness.memo import Memo


def _tool(name: str, description: str, required: dict[str, str], **optional: str) -> dict[str, Any]:
    properties = {key: {"type": kind} for key, kind in (required | optional).items()}
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = [
    _tool("glob", "List the files whose path matches a pattern, such as **/*.docx.", {"pattern": "string"}),
    _tool("grep", "Find lines by a regular expression, in any case.", {"pattern": "string"}, glob="string"),
    _tool("read", "Read a file as text, from the character `offset` on.", {"path": "string"}, offset="integer"),
    _tool("write", "Write a deliverable, in place of any of that name.", {"path": "string", "content": "string"}),
    _tool("edit", "Replace one passage of a deliverable.", {"path": "string", "old": "string", "new": "string"}),
    _tool("finish", "End the task.", {}),
]

# Each also matches to the text's end, so that one without its closing tag is scanned only once.
_BLOCK = re.compile(r"<tool_call>(.*?)(</tool_call>|\Z)", re.S)
_QWEN = re.compile(r"<function=([^>\n]*)>(.*)</function>", re.S), r"<parameter=(\w+)>\n?(.*?)\n?(</parameter>|\Z)"
_GLM = re.compile(r"([\w.-]+)\s*(<arg_key>.*|)", re.S), r"<arg_key>(\w+)</arg_key>\s*<arg_value>(.*?)(</arg_value>|\Z)"


def with_file_calls(reply: Reply, turn: int) -> Reply:
    """Move the calls out of the text of a reply from Qwen, GLM or a model that writes JSON."""
    parsed = [_parse_call(block.strip()) if closed else None for block, closed in _BLOCK.findall(reply.text)]
    if None in parsed:
        return reply
    calls = (ToolCall(f"call_{turn}_{n}", call[0], json.dumps(call[1])) for n, call in enumerate(parsed) if call)
    return replace(reply, text=_BLOCK.sub("", reply.text).strip(), tool_calls=tuple(calls))


def up_to_invented_result(reply: Reply) -> Reply | None:
    """Return a reply as far as its first call, if it goes on to invent a tool's result."""
    calls = [Cell(*block.span(), "print()") for block in _BLOCK.finditer(reply.text) if block[2]]  # All tools print.
    is_invented = reply.stop != "length" and calls and invents_output(reply.text, calls)
    return replace(reply, text=reply.text[: calls[0].end]) if is_invented else None


def _parse_call(block: str) -> tuple[str, Any] | None:
    for whole, argument in (_QWEN, _GLM):
        if match := whole.fullmatch(block):
            return match[1].strip(), {key: it for key, it, closed in re.findall(argument, match[2], re.S) if closed}
    with contextlib.suppress(ValueError, RecursionError):
        if call := json_call(json.loads(block, strict=False)):
            return call.name, call.arguments
    return None


def read_file_action(reply: Reply) -> Action:
    """Return what a reply of the tool loop asks for. Its calls become data in one line of our own code."""
    if reply.stop == "length":
        return Action("cut_off")
    if not reply.tool_calls:
        for text in (reply.text, reply.reasoning):  # A server's parser may have missed a call.
            if (parsed := with_file_calls(replace(reply, text=text), 0)).tool_calls:
                return replace(read_file_action(parsed), repaired=True)
        return Action("malformed" if TAG.search(reply.text) else "reply" if reply.text.strip() else "empty")
    try:
        calls = [(call.name, json.loads(call.arguments or "{}", strict=False)) for call in reply.tool_calls]
    except (ValueError, RecursionError):
        return Action("malformed")
    return Action("code", f"run_tools({json.dumps(calls)!r})")


class Deliverables:
    """The files that the loop has written. Together they are its memo."""

    def __init__(self, limit: int, memo: Memo) -> None:
        self._limit, self._memo = limit, memo
        self.files: dict[str, str] = {}

    def write(self, path: str, text: str) -> None:
        if len(joined := "\n\n".join((self.files | {path: text}).values())) > self._limit:
            raise ValueError(f"nothing was written: the deliverables may hold {self._limit:,} characters")
        self._memo.replace(text if self._memo.deliverables else joined, path)
        self.files[path] = text
