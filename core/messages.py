"""Stored chat messages as text, and in the form that chat templates take."""

import json
from typing import Any

from rootstill.core.records import Message


def _arguments(call: dict[str, Any]) -> Any:
    return json.loads(call["function"]["arguments"] or "{}", strict=False)


def message_text(message: Message) -> str:
    parts = [f"(reasoning) {message['reasoning_content']}"] if "reasoning_content" in message else []
    parts.append(message["content"])
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], _arguments(call)
        code = arguments.get("code") if name == "python" and isinstance(arguments, dict) else None
        parts.append(str(code or f"{name} {json.dumps(arguments, ensure_ascii=False)}"))
    return "\n".join(filter(None, parts))


def for_template(message: Message) -> Message:
    """Chat templates take a call's arguments as an object, where the HTTP API takes a string."""
    calls = [
        each | {"function": each["function"] | {"arguments": _arguments(each)}}
        for each in message.get("tool_calls", ())
    ]
    return message | {"tool_calls": calls} if calls else message
