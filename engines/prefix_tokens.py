"""Tokenises the text that many prompts begin with, such as a memo or a part of a document, only once."""

import functools
import re
import threading
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from rootstill.engines.chat_format import ChatFormat

PREFIXES_KEPT = 256
_LAST_WORD_END = re.compile(r".*[^\W_](?=[ \n])", re.S)


class _Prefix(NamedTuple):
    tokens: int
    settled_chars: int
    """So much of the prefix has the same tokens whatever follows it."""
    settled_ids: Sequence[int]


class PrefixTokens:
    """Encodes one-message prompts to exactly the ids of `ChatFormat.prompt`. Threads may share it."""

    def __init__(self, chat_format: ChatFormat) -> None:
        self._format = chat_format
        self._lock_of = functools.lru_cache(PREFIXES_KEPT)(lambda prefix: threading.Lock())
        self._encoded = functools.lru_cache(PREFIXES_KEPT)(self._encode)

    def prompt(self, text: str, shared_chars: int, thinking: bool | None) -> tuple[list[int], int]:
        """Return the prompt's ids, and how many of them come before `text[shared_chars:]`."""
        chat = self._format
        rendered, end = chat.render_message(text, shared_chars, thinking)
        if not end:
            return chat.begin_reply(chat.encode(rendered), thinking), 0
        with self._lock_of(opening := rendered[:end]):
            prefix = self._encoded(opening)
        ids = [*prefix.settled_ids, *chat.encode(rendered[prefix.settled_chars :])]
        return chat.begin_reply(ids, thinking), prefix.tokens

    def _encode(self, prefix: str) -> _Prefix:
        """Encode a prefix, and settle it up to the end of its last word, if the tokenizer treats both sides apart."""
        ids = self._format.encode(prefix)
        if (word := _LAST_WORD_END.match(prefix)) and self._splits(prefix[word.end() - 1 : word.end() + 1]):
            rest = self._format.encode(prefix[word.end() :])
            if rest and ids[-len(rest) :] == rest:  # Some tokenizers put a space before any text.
                return _Prefix(len(ids), word.end(), array("i", ids[: -len(rest)]))
        return _Prefix(len(ids), 0, ())

    def _splits(self, pair: str) -> bool:
        """Say whether the tokenizer cuts text between these two characters, before it merges anything."""
        backend = getattr(self._format.tokenizer, "backend_tokenizer", None)
        if backend is None or backend.pre_tokenizer is None:
            return False
        normalised = backend.normalizer.normalize_str(pair) if backend.normalizer else pair
        return any(start == len(normalised) - 1 for _, (start, _) in backend.pre_tokenizer.pre_tokenize_str(normalised))
