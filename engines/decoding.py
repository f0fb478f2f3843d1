"""The embedded engine's decoding loop: one batch, each row with its own seed and settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from rootstill.engines.batch import prefill
from rootstill.engines.grammars import Grammar
from rootstill.engines.prefix_cache import PrefixCache
from rootstill.engines.types import Decoding, Sample, with_extra_body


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
    model: Any,
    prompts: Sequence[tuple[int, ...]],
    decodings: Sequence[Decoding],
    grammars: Mapping[int, Grammar] = {},
    known: PrefixCache | None = None,
) -> Iterator[dict[int, Sample]]:
    """After each token, yield the samples that it completed, by the index of their prompt.

    Samples share a row of the batch for as long as their prompts and tokens are the same. `grammars` constrain
    the samples with those indexes. `known` has earlier batches' prompts. All samples must have one adapter.
    """
    distinct = list(dict.fromkeys(prompts))
    adapter = decodings[0].adapter
    batch = prefill(model, distinct, known or PrefixCache(), adapter.name if adapter else "")
    rows = {index: distinct.index(prompt) for index, prompt in enumerate(prompts)}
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
