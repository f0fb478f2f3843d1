"""The embedded engine's prefix cache: the keys and values of recent prompts, in blocks of tokens as in vLLM."""

import hashlib
from array import array
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import takewhile

import torch

BLOCK_TOKENS = 8
CACHE_BYTES = 1 << 30


class PrefixCache:
    """A token's state is one vector of all its layers' keys and values. The least recently used block goes first."""

    def __init__(self, max_bytes: int = CACHE_BYTES) -> None:
        self._blocks: OrderedDict[bytes, torch.Tensor] = OrderedDict()
        self._max_bytes = max_bytes
        self._no_states = torch.zeros(0)
        self.shapes: list[tuple[int, int]] = []
        """The heads and width of each of the tensors that make up a state."""

    def length(self, weights: str, prompt: Sequence[int]) -> int:
        """Count a prompt's first tokens whose states are known for these weights."""
        return BLOCK_TOKENS * len(self._known_keys(weights, prompt))

    def lookup(self, weights: str, prompt: Sequence[int]) -> torch.Tensor:
        """Return the states of those tokens."""
        return torch.cat([self._no_states, *(self._blocks[key] for key in self._known_keys(weights, prompt))])

    def _known_keys(self, weights: str, prompt: Sequence[int]) -> list[bytes]:
        return list(takewhile(self._blocks.__contains__, _block_keys(weights, prompt)))

    def store(self, weights: str, prompt: Sequence[int], states: torch.Tensor, shapes: list[tuple[int, int]]) -> None:
        """Keep a prompt's whole blocks, given a state for each token."""
        self.shapes, self._no_states = shapes, states[:0].clone()
        most = self._max_bytes // (BLOCK_TOKENS * states[0].nbytes)
        keys = list(_block_keys(weights, prompt[: most * BLOCK_TOKENS]))
        for number, key in reversed(list(enumerate(keys))):  # A block is useless without those before it.
            if key not in self._blocks:
                self._blocks[key] = states[number * BLOCK_TOKENS : (number + 1) * BLOCK_TOKENS].clone()
            self._blocks.move_to_end(key)
        while len(self._blocks) > most:
            self._blocks.popitem(last=False)


def _block_keys(weights: str, prompt: Sequence[int]) -> Iterator[bytes]:
    """Yield, for each whole block, a hash of the weights' name and of every token up to its end."""
    so_far = hashlib.blake2b(weights.encode() + b"\0", digest_size=16)
    for end in range(BLOCK_TOKENS, len(prompt) + 1, BLOCK_TOKENS):
        so_far.update(array("q", prompt[end - BLOCK_TOKENS : end]))
        yield so_far.digest()
