"""A model's own chat template, used so that content stays text and sampled tokens are never encoded again."""

import copy
import datetime
import functools
import json
import re
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from rootstill.core.errors import RootstillError
from rootstill.core.messages import Message

OPEN, CLOSE = "<think>", "</think>"


def split_reasoning(text: str, opened: bool) -> tuple[str, str]:
    """Split a reply into reasoning and answer. `opened` says that the prompt began the think block."""
    if text.lstrip().startswith(OPEN):
        text, opened = text.lstrip().removeprefix(OPEN), True
    if not opened:
        return "", text
    reasoning, _, answer = text.partition(CLOSE)
    return reasoning.strip(), answer.lstrip("\n")


Tool = dict[str, Any]

_NONCE = secrets.token_hex(8)
_HIDDEN = re.compile(f"{_NONCE}-([0-9]+)-")
_MARK = f"{_NONCE}-mark"


@functools.lru_cache(maxsize=32)
def _dated(template: str, day: datetime.date) -> str:
    """Write `day` where a template asks for today's date. transformers passes no function of ours to a template."""
    return re.sub(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""", lambda call: json.dumps(day.strftime(call[2])), template)


class ChatFormat:
    def __init__(self, tokenizer: Any, stop_ids: Iterable[int] = ()) -> None:
        self.tokenizer = tokenizer
        self._today = datetime.date.today()
        # Not only `special` ones: Qwen's <think> and <tool_response> are ordinary added tokens.
        self._markers: dict[int, str] = {
            index: token.content
            for index, token in tokenizer.added_tokens_decoder.items()
            if token.special or token.content.startswith(("<", "["))
        }
        self._marker_ids = {text: index for index, text in self._markers.items()}
        longest_first = sorted(self._marker_ids, key=len, reverse=True)
        self._marker_pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self.has_tools = "<tool_call>" in tokenizer.chat_template and "tools" in tokenizer.chat_template
        roles = ("user", "tool") if self.has_tools else ("user",)
        self._turn_ends = {role: self._after_reply([{"role": role, "content": "x"}], None)[0] for role in roles}
        ends = {token for token in self._turn_ends.values() if token in self._markers}
        self.stop_ids = frozenset({tokenizer.eos_token_id, *stop_ids, *ends} - {None})

    def on(self, day: datetime.date) -> "ChatFormat":
        """Return this format with `day` as today's date, which some templates print, so that prompts stay the same."""
        dated = copy.copy(self)
        dated._today = day
        return dated

    def prompt(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), thinking: bool | None = None
    ) -> list[int]:
        """Return the conversation's tokens, up to where the assistant speaks."""
        return self.begin_reply(self.encode(self._render(messages, tools, thinking)), thinking)

    def render_message(self, text: str, place: int, thinking: bool | None) -> tuple[str, int]:
        """Render one user message for `encode`. Also return where `text[place:]` begins there, or 0 if unknown."""
        rendered = self._render([{"role": "user", "content": text}], (), thinking)
        rest = self._hide(text[place:]).strip() if place else ""
        return rendered, max(rendered.rfind(rest), 0) if rest else 0

    def begin_reply(self, ids: list[int], thinking: bool | None) -> list[int]:
        """Close a think block that the template has opened although `thinking` is off, as GLM-5.3's does."""
        return ids + self.close_reasoning if thinking is False and self.opens_reasoning(ids) else ids

    def question(self, text: str) -> list[int]:
        """Return a prompt whose very next token is the answer."""
        return self.prompt([{"role": "user", "content": text}], thinking=False)

    @functools.cached_property
    def yes_and_no(self) -> tuple[int, int]:
        yes, no = (self.encode(word)[0] for word in ("Yes", "No"))
        return yes, no

    def follow_up(self, sampled: Sequence[int], messages: Sequence[Message], thinking: bool | None = None) -> list[int]:
        """Return the tokens that put `messages` after a sampled turn, up to where the assistant speaks again.

        Qwen closes a turn with <|im_end|>; GLM with the marker of the next role. Either way, the token that the model
        sampled is not repeated.
        """
        ids = self.begin_reply(self._after_reply(messages, thinking), thinking)
        return ids[1:] if sampled and sampled[-1] == ids[0] and ids[0] in self.stop_ids else ids

    def reply_ids(self, prompt: Sequence[int], message: Message) -> list[int]:
        """Return the tokens that a model would sample after `prompt` to say `message`, with the one that stops it.

        Reasoning is kept only where the prompt has opened a think block.
        """
        ending = self._said({"content": _MARK})
        said = {"content": _MARK + message["content"], "tool_calls": message.get("tool_calls")}
        text = self._said({key: value for key, value in said.items() if value})
        text = text.removesuffix(ending)
        if (calls := message.get("tool_calls")) and "<tool_call>" not in text:  # SmolLM3's template leaves calls out.
            written = (json.dumps(self._hide(call["function"]), ensure_ascii=False) for call in calls)
            text += "".join(f"\n<tool_call>\n{call}\n</tool_call>" for call in written)
        text = text.strip()
        if self.opens_reasoning(prompt):
            reasoning = message.get("reasoning_content", "")
            closing = self._said({"reasoning_content": _MARK, "content": _NONCE}).partition(_NONCE)[0]
            text = self._hide(reasoning) + (closing if CLOSE in closing else f"\n{CLOSE}\n\n") + text
        stop = self._turn_ends["tool" if calls else "user"]
        return [*self.encode(text), stop if stop in self.stop_ids else self.tokenizer.eos_token_id]

    def _said(self, reply: Message) -> str:
        """Render a last reply, and return what follows the mark in it."""
        messages = [{"role": "user", "content": "x"}, {"role": "assistant", **reply}]
        return self._render(messages, (), None, generation_prompt=False).partition(_MARK)[2]

    def role_after(self, sampled: Sequence[int], wanted: str) -> str:
        """Return who speaks next: `wanted`, unless the model's last token already gave the turn to another role."""
        allowed = [role for role, end in self._turn_ends.items() if sampled and sampled[-1] == end]
        return allowed[0] if allowed and wanted not in allowed else wanted

    def opens_reasoning(self, prompt: Sequence[int]) -> bool:
        return self.decode(prompt[-8:]).rstrip().endswith(OPEN)

    @functools.cached_property
    def close_reasoning(self) -> list[int]:
        return self.encode(CLOSE)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(ids), skip_special_tokens=False, clean_up_tokenization_spaces=False))

    def reply_text(self, sampled: Sequence[int]) -> str:
        return self.decode(sampled[:-1] if sampled and sampled[-1] in self.stop_ids else sampled)

    def _after_reply(self, messages: Sequence[Message], thinking: bool | None) -> list[int]:
        before = [{"role": "user", "content": "x"}, {"role": "assistant", "content": _MARK}]
        return self.encode(self._render([*before, *messages], (), thinking).partition(_MARK)[2])

    def _render(
        self, messages: Sequence[Message], tools: Sequence[Tool], thinking: bool | None, generation_prompt: bool = True
    ) -> str:
        import jinja2

        options = {} if thinking is None else {"enable_thinking": thinking}
        try:
            return str(
                self.tokenizer.apply_chat_template(
                    self._hide(list(messages)),
                    tools=list(tools) or None,
                    add_generation_prompt=generation_prompt,
                    tokenize=False,
                    chat_template=_dated(self.tokenizer.get_chat_template(None, list(tools) or None), self._today),
                    **options,
                )
            )
        except jinja2.TemplateError as error:
            raise RootstillError(
                f"the model's chat template refuses these messages ({error}); check harness.prompt"
            ) from None

    def _hide(self, value: Any) -> Any:
        """Swap markers inside content for stand-ins that neither the template nor the tokenizer acts on."""
        if isinstance(value, str):
            return self._marker_pattern.sub(lambda match: f"{_NONCE}-{self._marker_ids[match[0]]}-", value)
        if isinstance(value, dict):
            return {key: self._hide(item) for key, item in value.items()}
        return [self._hide(item) for item in value] if isinstance(value, list) else value

    def encode(self, text: str) -> list[int]:
        ids: list[int] = []
        for position, piece in enumerate(_HIDDEN.split(text)):
            if position % 2:
                marker = self._markers[int(piece)]
                for part in (marker[:1], marker[1:]):  # In two parts, since the vocabulary may hold the whole as well.
                    ids += self._plain.encode(part, add_special_tokens=False).ids
            else:
                ids += self.tokenizer.encode(piece, add_special_tokens=False, verbose=False)
        return ids

    @functools.cached_property
    def _plain(self) -> Any:
        """The tokenizer without its added tokens."""
        backend = self.tokenizer.backend_tokenizer
        return backend.from_str(json.dumps(json.loads(backend.to_str()) | {"added_tokens": []}))
