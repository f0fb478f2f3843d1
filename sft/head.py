"""From hidden states to the logprobs of their labels, in memory that does not grow with length times vocabulary."""

from typing import Any

import torch
from torch.utils.checkpoint import checkpoint

LOGITS_PER_CHUNK = {"cpu": 1 << 23, "cuda": 1 << 27}
"""Positions times vocabulary. A GPU needs larger chunks to be kept busy."""


def label_logprobs(head: Any, states: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """`states` is [labels, hidden]. The result is float32."""

    def plain(states: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return -torch.nn.functional.cross_entropy(head(states).float(), labels, reduction="none")

    def with_slope(states: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """A logprob depends on one state alone. So its gradient is taken now, and the logits are made only once."""
        values = plain(leaf := states.detach().requires_grad_(), labels)
        (slope,) = torch.autograd.grad(values.sum(), leaf)
        return values.detach() + ((states - states.detach()) * slope).sum(-1)

    size = max(1, LOGITS_PER_CHUNK[states.device.type] // head.weight.shape[0])
    chunks = zip(states.split(size), labels.split(size), strict=True)
    if not states.requires_grad:
        return torch.cat([plain(*chunk) for chunk in chunks])
    if head.weight.requires_grad:
        return torch.cat([checkpoint(plain, *chunk, use_reentrant=False) for chunk in chunks])
    return torch.cat([with_slope(*chunk) for chunk in chunks])
