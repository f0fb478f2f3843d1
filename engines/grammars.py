"""Constrained decoding for the `transformers` engine: which tokens may come next in a reply that fits a JSON schema."""

import functools
import math
from collections.abc import Callable
from typing import Any

import llguidance
import llguidance.hf
import torch

from rootstill.core.errors import RequestRefused
from rootstill.engines.chat_format import ChatFormat

_OPTIONS: Any = {
    "whitespace_flexible": False,
    "item_separator": ", ?",
    "key_separator": ": ?",
    "coerce_one_of": True,
    "lenient": True,  # What a grammar cannot say, such as `uniqueItems`, is left to the caller's check.
}


class Grammar:
    """One reply's way through a schema. If that proves too complex, the rest of the reply is free."""

    def __init__(self, matcher: llguidance.LLMatcher) -> None:
        self._matcher = matcher

    def masked(self, logits: torch.Tensor) -> torch.Tensor:
        """Return the logits, with minus infinity for each token that may not come next."""
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        if self._matcher.is_error():
            return logits
        allowed = torch.nn.functional.pad(allowed, (0, len(logits) - len(allowed)))  # A model may have spare rows.
        return logits.masked_fill(allowed.to(logits.device) == 0, -math.inf)

    def advance(self, token: int) -> None:
        self._matcher.consume_token(token)


class Grammars:
    """Makes grammars for one model. Its tokenizer is loaded on first need."""

    def __init__(self, chat_format: Callable[[], ChatFormat]) -> None:
        self._chat_format = chat_format
        self._compiled = functools.lru_cache(maxsize=32)(self._compile)

    def begin(self, schema: str) -> Grammar:
        """Return the grammar of a new reply. Raise `RequestRefused`, as a server would, if `schema` can have none."""
        if (matcher := self._compiled(schema)).is_error():
            raise RequestRefused(f"the schema has no grammar: {matcher.get_error()[:200]}")
        return Grammar(matcher.deep_copy())

    @functools.cached_property
    def _tokenizer(self) -> llguidance.LLTokenizer:
        chat = self._chat_format()
        ends = sorted(chat.stop_ids, key=lambda token: (token != chat.tokenizer.eos_token_id, token))
        try:
            return llguidance.hf.from_tokenizer(chat.tokenizer, eos_token=ends)
        except ValueError as error:
            raise RequestRefused(f"this tokenizer can have no grammar: {error}") from None

    def _compile(self, schema: str) -> llguidance.LLMatcher:
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, overrides=_OPTIONS)
        return llguidance.LLMatcher(self._tokenizer, grammar, log_level=0)
