"""What a model takes to serve, from its shape alone: its weights, its work for a token, and its cache."""

import functools
from typing import Any

import torch

from rootstill.core.roles import RoleConfig
from rootstill.engines.families import linear_attention_layers
from rootstill.engines.hardware import Hardware
from rootstill.engines.weights import dtype_of, load_shape

shape_of = functools.cache(load_shape)


def count_weights(shape: Any) -> int:
    return sum(weight.numel() for weight in shape.parameters())


def active_weights(shape: Any) -> float:
    """Count the weights that one token passes through. In a mixture, that is only a few of the experts."""
    decoder = shape.get_decoder()
    config, total = decoder.config, count_weights(decoder)
    experts = getattr(config, "num_experts", None) or getattr(config, "num_local_experts", None)
    if not (experts := experts or getattr(config, "n_routed_experts", None)):
        return total
    in_experts = sum(weight.numel() for name, weight in decoder.named_parameters() if ".experts." in name)
    return float(total - in_experts * (1 - getattr(config, "num_experts_per_tok", 2) / experts))


def itemsize_of(role: RoleConfig, hardware: Hardware) -> int:
    return dtype_of(role, torch.device(hardware.device_type)).itemsize


def weight_bytes(role: RoleConfig, hardware: Hardware) -> float:
    quantisation = getattr(shape_of(role).config, "quantization_config", None) or {}
    size = quantisation.get("bits", 8) / 8 if quantisation else itemsize_of(role, hardware)
    return float(count_weights(shape_of(role)) * size)


def cache_values(shape: Any, tensor_parallel: int) -> int:
    """Count the cached values of a token over a server's GPUs. Each holds at least one head, or a whole latent."""
    config = shape.get_decoder().config
    layers = config.num_hidden_layers - linear_attention_layers(config)
    if getattr(config, "is_heterogeneous", False):  # Gemma 4's layers differ. Count all as the widest.
        config = max(config.per_layer_config, key=lambda layer: getattr(layer, "head_dim", 0))
    if latent := getattr(config, "kv_lora_rank", None):
        return int(layers * (latent + config.qk_rope_head_dim) * tensor_parallel)
    if not (layers and getattr(config, "num_attention_heads", None)):  # A recurrent model caches nothing by token.
        return 1
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    return int(layers * 2 * max(heads, tensor_parallel) * size)


def state_bytes(shape: Any) -> int:
    """Count one copy of a sequence's recurrent state: a float32 matrix for each head, and the convolution's window."""
    config = shape.get_decoder().config
    if not hasattr(config, "linear_num_value_heads"):
        return 0
    keys = config.linear_num_key_heads * config.linear_key_head_dim
    values = config.linear_num_value_heads * config.linear_value_head_dim
    window = (2 * keys + values) * (config.linear_conv_kernel_dim - 1)
    return int(linear_attention_layers(config) * (4 * values * config.linear_key_head_dim + 2 * window))
