"""The embedded engine's decoding loop: one batch, each row with its own seed and settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from rootstill.engines.grammars import Grammar
from rootstill.engines.types import Decoding, Sample, with_extra_body

PREFILL_TOKENS = 1024
"""Tokens per forward pass over all rows, which bounds the activations."""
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


class _Batch:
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


def _prefill(model: Any, distinct: Sequence[tuple[int, ...]]) -> _Batch:
    """Return a batch with a row for each of some different prompts. What they all share is computed once."""
    batch = _Batch(model)
    columns = zip(*(prompt[:-1] for prompt in distinct), strict=False)
    shared = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns)) if batch.allows_gaps else 0
    if shared:
        batch.feed([distinct[0][:shared]])
    batch.select([0] * len(distinct))
    batch.feed([prompt[shared:] for prompt in distinct])
    return batch


def _penalised(
    logits: torch.Tensor, settings: dict[str, Any], prompt: Sequence[int], reply: Sequence[int]
) -> torch.Tensor:
    """Apply vLLM's penalties to a copy of the logits. Only the repetition penalty counts the prompt's tokens."""
    if (repetition := settings.get("repetition_penalty", 1)) != 1:
        seen, logits = list({*prompt, *reply}), logits.clone()
        logits[seen] = torch.where(logits[seen] > 0, logits[seen] / repetition, logits[seen] * repetition)
    presence, frequency = settings.get("presence_penalty", 0), settings.get("frequency_penalty", 0)
    if reply and (presence or frequency):
        counts = torch.tensor(reply, device=logits.device).bincount(minlength=len(logits))
        logits = logits - frequency * counts - presence * (counts > 0)
    return logits


def _sample_token(logits: torch.Tensor, settings: dict[str, Any], generator: torch.Generator) -> int:
    """Draw a token after temperature, min-p, top-k and top-p, in vLLM's order."""
    if settings["temperature"] == 0:
        return int(logits.argmax())
    logits = logits / settings["temperature"]
    if (min_p := settings.get("min_p", 0)) > 0:
        logits = logits.masked_fill(logits < logits.max() + math.log(min(min_p, 1)), -math.inf)
    if 0 < (top_k := int(settings.get("top_k", 0))) < len(logits):
        logits = logits.masked_fill(logits < logits.topk(top_k).values[-1], -math.inf)
    weights = torch.softmax(logits, dim=-1)
    if (top_p := settings.get("top_p", 1)) < 1:
        ranked, order = weights.sort(descending=True)
        weights[order[ranked.cumsum(dim=0) - ranked >= top_p]] = 0
    cumulative = weights.double().cumsum(dim=0)
    point = float(torch.rand((), dtype=torch.float64, generator=generator)) * cumulative[-1]
    return int(torch.searchsorted(cumulative, point, right=True))


@torch.inference_mode()
def decode(
    model: Any, prompts: Sequence[tuple[int, ...]], decodings: Sequence[Decoding], grammars: Mapping[int, Grammar] = {}
) -> Iterator[dict[int, Sample]]:
    """After each token, yield the samples that it completed, by the index of their prompt.

    Samples share a row of the batch for as long as their prompts and tokens are the same. `grammars` constrain
    the samples with those indexes.
    """
    distinct = list(dict.fromkeys(prompts))
    batch, rows = _prefill(model, distinct), {index: distinct.index(prompt) for index, prompt in enumerate(prompts)}
    generators = [torch.Generator().manual_seed(decoding.seed) for decoding in decodings]
    settings = [with_extra_body(decoding.sampling_fields, decoding.extra_body) for decoding in decodings]
    ids: list[list[int]] = [[] for _ in prompts]
    logprobs: list[list[float]] = [[] for _ in prompts]
    while True:
        done = {}
        normalisers = batch.logits.logsumexp(dim=-1)
        if not normalisers.isfinite().all():
            raise FloatingPointError("its logits are not finite")
        for index, row in rows.items():
            logits, normaliser = batch.logits[row], normalisers[row]
            if scored_ids := decodings[index].logprob_token_ids:
                done[index] = Sample(scored_ids, tuple((logits[list(scored_ids)] - normaliser).tolist()), "stop")
                continue
            penalised = _penalised(logits, settings[index], prompts[index], ids[index])
            grammar = grammars.get(index)
            token = _sample_token(
                grammar.masked(penalised) if grammar else penalised, settings[index], generators[index]
            )
            if grammar:
                grammar.advance(token)
            ids[index].append(token)
            logprobs[index].append(float(logits[token] - normaliser))
            stopped = token in decodings[index].stop_ids
            if stopped or len(ids[index]) >= decodings[index].max_tokens:
                done[index] = Sample(tuple(ids[index]), tuple(logprobs[index]), "stop" if stopped else "length")
        yield done
        going_on = {index: (row, ids[index][-1]) for index, row in rows.items() if index not in done}
        if not going_on:
            return
        branches = sorted(set(going_on.values()))
        if (parents := [row for row, _ in branches]) != list(range(len(batch.logits))):
            batch.select(parents)
        rows = {index: branches.index(branch) for index, branch in going_on.items()}
        batch.feed([[token] for _, token in branches])
