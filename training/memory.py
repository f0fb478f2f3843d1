"""What training will hold in memory, from a model's shape alone."""

import bisect
import itertools
from dataclasses import dataclass
from typing import Any

import torch

from rootstill.training.head import LOGITS_PER_CHUNK
from rootstill.training.layers import TILE_TOKENS
from rootstill.training.lora import quantised_layers
from rootstill.training.model import without_peft
from rootstill.training.offload import WINDOW_BYTES

OFFLOAD_SHARE = 0.1
FOUR_BIT_BYTES = 0.52
RESERVE_BYTES = 4e9
"""On a GPU: its context, kernels' workspaces, and fragmentation."""
COPIES = {"attention": 4, "slow_linear_attention": 10, "feed": 4, "linear_values": 16, "linear_keys": 5}
"""Live copies of a module's outputs in its backward pass. `tests/training/test_memory.py` holds them to counted peaks.
The last two are for the fused kernels, where the delta rule's backward pass alone has twelve copies of its values."""
SAVED_SHARE = 0.4
"""Of those, what the forward pass leaves behind if nothing is recomputed."""


def kept_per_token(model: Any, itemsize: int) -> int:
    """Count the bytes that checkpointing keeps: each layer's two residuals, and the result of its attention."""
    decoder = without_peft(model).get_decoder()
    results = sum(layer.in_features for name, layer in decoder.named_modules() if name.endswith("self_attn.o_proj"))
    return int(itemsize * (2 * decoder.config.num_hidden_layers * decoder.config.hidden_size + results))


def offload_from(model: Any, device: torch.device, dtype: torch.dtype) -> int | None:
    """Return the pack length from which checkpoints would fill `OFFLOAD_SHARE` of the GPU."""
    if device.type != "cuda":
        return None
    total = torch.cuda.get_device_properties(device).total_memory
    return int(OFFLOAD_SHARE * total / kept_per_token(model, dtype.itemsize))


@dataclass(frozen=True)
class Estimate:
    """The memory that one training process needs, in bytes."""

    fixed: float
    """Weights, with their gradients and optimiser."""
    reserve: float
    """What a GPU holds besides tensors."""
    working: float
    """For each token, while one layer's attention is computed."""
    scratch: float
    """At other times, the largest of a feed-forward tile, a chunk of logits, and weights on their way between GPUs."""
    waiting: float
    """For each token, at those times."""
    kept: float
    """For each token: what waits for the backward pass."""
    offloads: bool
    offload_from: int
    """Shorter packs are not offloaded."""
    trained_weights: int

    def device(self, tokens: int) -> float:
        """Return the peak over rows of up to `tokens`."""
        unmoved = min(tokens, self.offload_from) if self.offloads else tokens
        peak = self._computing(unmoved) + self.kept * unmoved
        if tokens > unmoved:
            peak = max(peak, self._computing(tokens) + 2 * WINDOW_BYTES)
        return self.fixed + self.reserve + peak

    def host(self, tokens: int) -> float:
        return 1.1 * self.kept * tokens if self.offloads and tokens >= self.offload_from else 0

    def longest(self, device_bytes: float, host_bytes: float) -> int:
        def is_too_long(tokens: int) -> bool:
            return self.device(tokens) > device_bytes or self.host(tokens) > host_bytes

        return max(0, bisect.bisect_left(range(1 << 32), True, key=is_too_long) - 1)

    def _computing(self, tokens: int) -> float:
        return max(self.working * tokens, self.scratch + self.waiting * tokens)


def estimate(
    shape: Any,
    method: str,
    rank: int,
    shards: int,
    recompute: bool,
    offload: bool,
    device_type: str,
    itemsize: int,
    fast_kernels: bool,
    auto_gpu_bytes: float = 0,
) -> Estimate:
    """Estimate the memory for a `shape` with no adapter yet. `itemsize` is that of the precision it computes in.

    With `train.offload=auto`, give the GPU's size as `auto_gpu_bytes`: short rows then stay on it.
    """
    decoder, linear = shape.get_decoder(), quantised_layers(shape).values()
    config, total = decoder.config, sum(weight.numel() for weight in shape.parameters())
    layers = [module for module in decoder.modules() if type(module).__name__ in (shape._no_split_modules or ())]
    layers = layers or [decoder]
    sizes = [sum(weight.numel() for weight in layer.parameters()) for layer in layers]
    trained = total if method == "full" else sum(rank * sum(layer.weight.shape) for layer in linear)
    small = sum(layer.weight.numel() for layer in linear) if method == "qlora" else 0
    frozen = 0 if method == "full" else itemsize * (total - small) + FOUR_BIT_BYTES * small
    # Sharded, a process also holds two whole layers and the embeddings, and for a moment one of those twice.
    gathered_size, outside = (8 if method == "full" else itemsize) * (shards > 1), total - sum(sizes)
    residual = 4 if method == "full" else itemsize
    attention = [_attention_bytes(layer, config, fast_kernels, itemsize) for layer in layers]
    feed = [_feed_bytes(layer, config, itemsize) for layer in layers]
    chosen_keys = 4 * getattr(config, "index_topk", 0) * _handed_on(config)
    kept = kept_per_token(shape, residual) if recompute else SAVED_SHARE * (sum(attention) + sum(feed))
    return Estimate(
        fixed=(frozen + 16 * trained) / shards + gathered_size * (2 * max(sizes) + outside),
        reserve=RESERVE_BYTES if device_type == "cuda" else 0,
        working=max(attention) + chosen_keys,
        scratch=max(
            max(feed) * TILE_TOKENS[device_type],
            14 * LOGITS_PER_CHUNK[device_type],
            gathered_size * max(*sizes, outside),
        ),
        waiting=24 * config.hidden_size + chosen_keys,  # The last norm, in float32.
        kept=kept,
        offloads=offload and recompute,
        offload_from=int(OFFLOAD_SHARE * auto_gpu_bytes / kept),
        trained_weights=trained,
    )


def _handed_on(config: Any) -> int:
    """Count GLM-5's layers whose choice of keys the next layer takes over. Those choices stay on the device."""
    return list(itertools.pairwise(getattr(config, "indexer_types", None) or ())).count(("full", "shared"))


def _width(module: Any) -> int:
    return sum(layer.out_features for layer in module.modules() if isinstance(layer, torch.nn.Linear))


def _attention_bytes(layer: Any, config: Any, fast_kernels: bool, itemsize: int) -> int:
    norms = 12 * config.hidden_size  # In float32.
    if not hasattr(layer, "linear_attn"):
        attention = getattr(layer, "self_attn", None) or layer
        if hasattr(attention, "q_norm") and hasattr(attention, "o_proj"):  # It takes 16-bit queries to float32.
            norms += 4 * (4 - itemsize) * attention.o_proj.in_features
        return int(norms + COPIES["attention"] * itemsize * _width(attention))
    if fast_kernels and hasattr(linear := layer.linear_attn, "value_dim"):
        values = COPIES["linear_values"] * linear.value_dim + COPIES["linear_keys"] * linear.key_dim
        return int(4 * config.hidden_size + itemsize * (values + 2 * config.hidden_size))
    return int(norms + COPIES["slow_linear_attention"] * 4 * _width(layer.linear_attn))


def _feed_bytes(layer: Any, config: Any, itemsize: int) -> int:
    feed, width = getattr(layer, "mlp", None) or layer, 0
    if hasattr(feed, "experts"):
        expert_size = getattr(config, "moe_intermediate_size", None) or config.intermediate_size
        width = getattr(config, "num_experts_per_tok", 2) * (2 * expert_size + config.hidden_size)
    return int(12 * config.hidden_size + COPIES["feed"] * itemsize * (width + _width(feed)))
