"""Chat messages, as they are stored and as readers and templates want them."""

import json
from typing import Any

Message = dict[str, Any]
"""A chat message in OpenAI's form."""


def _arguments(call: dict[str, Any]) -> Any:
    arguments = json.loads(call["function"]["arguments"] or "{}", strict=False)
    return json.loads(arguments, strict=False) if isinstance(arguments, str) else arguments


def message_text(message: Message) -> str:
    """Spell a message out for a reader, with its reasoning and calls."""
    parts = [f"(reasoning) {message['reasoning_content']}"] if "reasoning_content" in message else []
    parts.append(message["content"])
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], _arguments(call)
        code = arguments.get("code") if name == "python" and isinstance(arguments, dict) else None
        parts.append(str(code or f"{name} {json.dumps(arguments, ensure_ascii=False)}"))
    return "\n".join(filter(None, parts))


def for_template(message: Message) -> Message:
    """Turn each call's arguments from the string of the HTTP API into the object that chat templates take."""
    calls = [
        call | {"function": call["function"] | {"arguments": _arguments(call)}}
        for call in message.get("tool_calls", ())
    ]
    return message | {"tool_calls": calls} if calls else message
