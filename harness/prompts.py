"""The root's opening messages, from a YAML file of Jinja templates."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import jinja2.meta
import jinja2.nodes
import jinja2.sandbox

from rootstill.core.config import HarnessConfig
from rootstill.core.config_loading import SHIPPED, find_file, parse_yaml
from rootstill.core.errors import RootstillError
from rootstill.core.files import read_text
from rootstill.core.manifest import Prompt
from rootstill.core.messages import Message
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.core.user_functions import UserFunction
from rootstill.engines.types import ToolCall
from rootstill.harness.actions import Form
from rootstill.harness.calls import TOOL_NAME
from rootstill.rooms.room import Room
from rootstill.rooms.store import Store

MAX_LISTED = 40
"""The most folders, and unreadable files, that the prompt names."""
SAMPLE_PATHS = 3
_SPEAKERS = ("system", "user", "code", "output")
_DEPTH_2 = """

`rlm_query(prompt, paths)` gives a task to a sub-agent that has a REPL like yours over those documents, and may delegate
in turn. It returns that sub-agent's answer. `rlm_query_batched(prompts, lists_of_paths)` runs several at once."""
_NAMES_REVIEW = re.compile(r"(?<![\w.])(?<!def )review\((?!s\))|`review`")
JINJA = jinja2.sandbox.SandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def load_prompt(source: str) -> Prompt:
    path = find_file(source, SHIPPED / "prompts", "harness.prompt")
    entries = parse_yaml(read_text(path), path)
    if isinstance(entries, list) and all(isinstance(entry, dict) and len(entry) == 1 for entry in entries):
        prompt = [next(iter(entry.items())) for entry in entries]
        if prompt and all(speaker in _SPEAKERS and isinstance(text, str) for speaker, text in prompt):
            return prompt
    raise RootstillError(f"{path} must be a list of entries such as `- user: text`, each one of {', '.join(_SPEAKERS)}")


def prompt_of(run: RunFolder, config: HarnessConfig, tools: Sequence[UserFunction] = ()) -> Prompt:
    """Load the configured prompt. Its first message also describes any tools, and at depth 2 `rlm_query`.

    A run keeps the text that a shipped prompt had when it first used it.
    """
    source = "tools" if config.kind == "tools" and config.prompt in ("default", "qa") else config.prompt
    if Path(source).expanduser().is_file():
        prompt = load_prompt(source)
    else:
        with run.amending() as manifest:
            prompt = manifest.prompts.get(source) or manifest.prompts.setdefault(source, load_prompt(source))
        if not config.review and teaches_review(prompt) and not teaches_review(load_prompt(source)):
            raise RootstillError(
                f"this run keeps an earlier {source} prompt, which uses `review`; "
                "for harness.review=false, set a new run_dir"
            )
    _check_review(prompt := completed(prompt, config.depth, tools), config)
    return prompt


def _check_review(prompt: Prompt, config: HarnessConfig) -> None:
    if not config.review and teaches_review(prompt):
        raise RootstillError(
            f"harness.prompt {config.prompt} uses `review`, which harness.review=false takes away; "
            "choose another, or leave that setting out"
        )


def teaches_review(prompt: Prompt) -> bool:
    """Return whether a prompt names the function `review`, other than under a test of `harness.review`."""

    def texts(node: jinja2.nodes.Node) -> Iterator[str]:
        if isinstance(node, jinja2.nodes.TemplateData):
            yield node.data
        elif isinstance(node, jinja2.nodes.Const):
            yield str(node.value)
        elif not (isinstance(node, jinja2.nodes.If | jinja2.nodes.CondExpr) and "attr='review'" in repr(node.test)):
            yield from (text for child in node.iter_child_nodes() for text in texts(child))

    try:
        return any(_NAMES_REVIEW.search(text) for _, template in prompt for text in texts(JINJA.parse(template)))
    except jinja2.TemplateError:  # `opening_messages` says what is wrong.
        return False


def completed(prompt: Prompt, depth: int, tools: Sequence[UserFunction]) -> Prompt:
    (speaker, first), *rest = prompt
    first += _DEPTH_2 if depth == 2 else ""
    if listed := "".join(f"\n- {tool.description}" for tool in tools):
        first = f"{first.rstrip()}\n\nThe REPL also has these, which take and return JSON values:{{{{ {listed!r} }}}}"
    return [(speaker, first), *rest]


def uses(prompt: Prompt, variable: str) -> bool:
    return any(variable in jinja2.meta.find_undeclared_variables(JINJA.parse(template)) for _, template in prompt)


def overview(store: Store, folders: Counter[str]) -> str:
    """Describe a room: its size, its top folders if it has any, and a few real paths."""
    paths = list(store.documents)
    lines = [f"The room has {len(paths)} documents, about {store.tokens} tokens."]
    if named := [(name, count) for name, count in sorted(folders.most_common(MAX_LISTED)) if name != "."]:
        lines += ["Its top folders are:", *(f"- {name}/ ({count} documents)" for name, count in named)]
    samples = paths[:: max(1, len(paths) // SAMPLE_PATHS)][:SAMPLE_PATHS]
    quoted = ", ".join(json.dumps(path, ensure_ascii=False) for path in samples)
    return "\n".join(
        [
            *lines,
            f"Their paths are {quoted}" + ("." if samples == paths else f", and {len(paths) - len(samples)} more."),
        ]
    )


def opening_messages(
    prompt: Prompt, room: Room, form: Form, config: HarnessConfig, subagent: RoleConfig
) -> list[Message]:
    _check_review(prompt, config)
    store = room.store
    folders = Counter(path.partition("/")[0] if "/" in path else "." for path in store.documents)
    values: dict[str, Any] = {
        "title": room.task.title,
        "instructions": room.task.instructions,
        "deliverables": room.task.several_deliverables,
        "documents": len(store.documents),
        "tokens": store.tokens,
        "paths": list(store.documents)[:MAX_LISTED],
        "overview": overview(store, folders),
        "folders": dict(sorted(folders.most_common(MAX_LISTED))),
        "unreadable": dict(list(store.unreadable.items())[:MAX_LISTED]),
        "unreadable_count": len(store.unreadable),
        "action": form,
        "harness": config.model_dump(exclude={"tools"}),
        "subagent_tokens": subagent.context_tokens,
        "reply_tokens": subagent.max_tokens,
    }
    messages = []
    for number, (speaker, template) in enumerate(prompt):
        try:
            text = JINJA.from_string(template).render(values).strip()
        except jinja2.TemplateError as error:
            raise RootstillError(f"harness.prompt {config.prompt}, entry {number + 1}: {error}") from None
        if speaker == "code":
            messages.append(code_message(text, form, f"example_{number}"))
        elif speaker == "output" and form == "tool":
            messages.append({"role": "tool", "tool_call_id": f"example_{number - 1}", "content": text})
        else:
            messages.append({"role": "system" if speaker == "system" else "user", "content": text})
    return messages


def followed_by(messages: list[Message], text: str) -> list[Message]:
    """Add `text` as a user message, joined to the last if that is one too: some templates refuse two in a row."""
    *before, last = messages
    if last["role"] == "user":
        return [*before, {**last, "content": f"{last['content']}\n\n{text}"}]
    return [*messages, {"role": "user", "content": text}]


def code_message(code: str, form: Form, call_id: str, prose: str = "", reasoning: str = "") -> Message:
    """Write an assistant's message that runs `code`, in a tool call or a fence."""
    if form == "tool":
        return assistant_message(prose, (ToolCall(call_id, TOOL_NAME, json.dumps({"code": code})),), reasoning)
    return assistant_message(f"{prose}\n\n```python\n{code}\n```".lstrip(), reasoning=reasoning)


def assistant_message(text: str, calls: tuple[ToolCall, ...] = (), reasoning: str = "") -> Message:
    message: Message = {"role": "assistant", "content": text}
    if reasoning:
        message["reasoning_content"] = reasoning
    if calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in calls
        ]
    return message
