"""A model's state for a batch of prompts, and the prefill that makes it without computing any prefix twice."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from rootstill.engines.prefix_cache import PrefixCache

PREFILL_TOKENS = 1024
"""Tokens per forward pass over all rows, which bounds the activations."""
GROUP_TOKENS = 400
"""Enough for a CPU's full speed. Prompts in one group cannot share what they compute."""
SPARE_TOKENS = 64


class _PreallocatedLayer(DynamicLayer):  # type: ignore[misc]
    """A layer's key-value cache that grows in strides. `DynamicLayer` copies it all for every token, which is slow."""

    keys: torch.Tensor
    values: torch.Tensor
    _buffers: tuple[torch.Tensor, ...] = ()

    def update(self, keys: torch.Tensor, values: torch.Tensor, *args: Any, **kwargs: Any) -> tuple[torch.Tensor, ...]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
            self.keys, self.values = keys[:, :, :0], values[:, :, :0]
        start = self.keys.shape[2]
        end = start + keys.shape[2]
        if not self._buffers or end > self._buffers[0].shape[2]:
            spare = (0, 0, 0, end - start + SPARE_TOKENS)
            self._buffers = tuple(torch.nn.functional.pad(old, spare) for old in (self.keys, self.values))
        for buffer, new in zip(self._buffers, (keys, values), strict=True):
            buffer[:, :, start:end] = new
        self.keys, self.values = (buffer[:, :, :end] for buffer in self._buffers)
        return self.keys, self.values

    def reorder_cache(self, rows: torch.Tensor) -> None:
        if self._buffers:
            self._buffers = tuple(buffer.index_select(0, rows) for buffer in self._buffers)
            self.keys, self.values = (buffer[:, :, : self.keys.shape[2]] for buffer in self._buffers)


class Batch:
    """The model's state for some rows of tokens."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.cache = DynamicCache(config=model.config)
        # Padding in the middle of a row is only invisible to full attention, not to windows or recurrent layers.
        self.allows_gaps = all(type(layer) is DynamicLayer for layer in self.cache.layers)
        self.cache.layers = [
            _PreallocatedLayer() if type(layer) is DynamicLayer else layer for layer in self.cache.layers
        ]
        self.mask = torch.zeros(1, 0, dtype=torch.long, device=model.device)
        self.logits = torch.zeros(1, 0, device=model.device)

    def select(self, rows: Sequence[int]) -> None:
        """Keep, drop or copy rows."""
        index = torch.tensor(rows, device=self.mask.device)
        if self.mask.shape[1]:
            self.cache.reorder_cache(index)
        self.mask, self.logits = self.mask[index], self.logits[index]

    def feed(self, rows: Sequence[Sequence[int]]) -> None:
        """Append tokens to every row, padded on the left, and keep the logits that follow."""
        width = max(map(len, rows))
        ids = self.mask.new_tensor([[0] * (width - len(row)) + list(row) for row in rows])
        real = self.mask.new_tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows])
        stride = max(1, PREFILL_TOKENS // len(rows)) if self.allows_gaps else width
        for start in range(0, width, stride):
            chunk = ids[:, start : start + stride]
            self.mask = torch.cat([self.mask, real[:, start : start + stride]], dim=1)
            output = self.model(
                input_ids=chunk,
                attention_mask=self.mask,
                position_ids=(self.mask.cumsum(dim=1) - 1).clamp(min=0)[:, -chunk.shape[1] :],
                past_key_values=self.cache,
                use_cache=True,
                logits_to_keep=1,
            )
            self.logits = output.logits[:, -1].float()

    def states(self, row: int) -> torch.Tensor:
        """Return a vector for each of a row's tokens, with the keys and values of every layer."""
        real = self.mask[row].bool()
        tensors = (tensor for layer in self.cache.layers for tensor in (layer.keys, layer.values))
        return torch.cat([tensor[row, :, real].transpose(0, 1).flatten(1) for tensor in tensors], dim=1)

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The heads and width of each tensor in `states`."""
        return [(it.shape[1], it.shape[3]) for layer in self.cache.layers for it in (layer.keys, layer.values)]

    def restore(self, rows: Sequence[torch.Tensor], shapes: Sequence[tuple[int, int]]) -> None:
        """Begin each row with the tokens that have these `states`."""
        states = torch.nn.utils.rnn.pad_sequence(list(rows), batch_first=True)
        lengths = self.mask.new_tensor([len(row) for row in rows])
        self.mask = (torch.arange(states.shape[1], device=lengths.device) < lengths[:, None]).long()
        flat = states.split([heads * width for heads, width in shapes], dim=2)
        tensors = [tensor.unflatten(2, shape).transpose(1, 2) for tensor, shape in zip(flat, shapes, strict=True)]
        for layer, keys, values in zip(self.cache.layers, tensors[::2], tensors[1::2], strict=True):
            layer.update(keys, values)


def prefill(model: Any, distinct: Sequence[tuple[int, ...]], known: PrefixCache, weights: str) -> Batch:
    """Return a batch with a row for each of some different prompts. `weights` names the adapter in use.

    Padding is computed too, so the prompts go through in groups that have about as many unknown tokens.
    """
    batch = Batch(model)
    if not batch.allows_gaps:
        batch.select([0] * len(distinct))
        batch.feed(distinct)
        return batch
    states, logits = {}, {}
    while unknown := {it: len(it) - known.length(weights, it[:-1]) for it in distinct if it not in states}:
        group = sorted(unknown, key=lambda prompt: -unknown[prompt])
        group = group[: max(1, GROUP_TOKENS // unknown[group[0]])]
        part = _continued(model, group, known, weights)
        for row, prompt in enumerate(group):
            states[prompt], logits[prompt] = part.states(row), part.logits[row]
            known.store(weights, prompt, states[prompt], part.shapes)
    batch.restore([states[prompt] for prompt in distinct], known.shapes)
    batch.logits = torch.stack([logits[prompt] for prompt in distinct])
    return batch


def _continued(model: Any, prompts: Sequence[tuple[int, ...]], known: PrefixCache, weights: str) -> Batch:
    """Compute what the cache lacks of each prompt, and always the last token, which gives the logits."""
    batch, found = Batch(model), [known.lookup(weights, prompt[:-1]) for prompt in prompts]
    if any(map(len, found)):
        batch.restore(found, known.shapes)
    else:
        batch.select([0] * len(prompts))
    batch.feed([prompt[len(states) :] for prompt, states in zip(prompts, found, strict=True)])
    return batch
