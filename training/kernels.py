"""What makes training on a GPU leaner: fused kernels around Qwen3.5's linear attention, and the allocator's settings.

transformers takes the delta rule from flash-linear-attention by itself. Its fused gated norm is a download, and its
fused convolution needs `causal-conv1d`, which pip builds with nvcc. flash-linear-attention has both in Triton.
"""

import functools
import importlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

_LAYERS = ("Qwen3_5GatedDeltaNet", "Qwen3_5MoeGatedDeltaNet")


@dataclass(frozen=True)
class Kernels:
    gated_norm: Callable[..., Any]
    convolution: Callable[..., Any] | None
    """None where `causal-conv1d` is installed, which transformers then uses."""


def installed_kernels() -> Kernels | None:
    """Return flash-linear-attention's kernels, if there is a GPU and a release that has them."""
    if not torch.cuda.is_available():
        return None
    try:
        norms = importlib.import_module("fla.modules.norm.fused_norm_gate")
        convolutions = importlib.import_module("fla.modules.causal_conv1d")
    except ImportError:
        return None
    # transformers has imported it by now, unless it is missing or was built for another torch.
    return Kernels(norms.rms_norm_gated, None if "causal_conv1d" in sys.modules else convolutions.causal_conv1d)


def fuse_kernels(model: Any) -> bool:
    """Give a model that will run on a GPU the fused kernels, and say whether any layer got them."""
    layers = [module for module in model.modules() if type(module).__name__ in _LAYERS]
    if not layers or not (kernels := installed_kernels()):
        return False
    for layer in layers:
        layer.norm.forward = functools.partial(_gated_norm, kernels.gated_norm, layer.norm)
        if kernels.convolution:
            convolve = functools.partial(_convolve, kernels.convolution)
            layer.forward = functools.partial(_forward_with, convolve, layer)
    return True


def _gated_norm(kernel: Callable[..., Any], norm: Any, states: torch.Tensor, gate: torch.Tensor) -> Any:
    return kernel(states, gate, norm.weight, None, activation="swish", eps=norm.variance_epsilon)


def _convolve(
    kernel: Callable[..., Any], states: Any, weight: Any, bias: Any = None, activation: str | None = None, **_: Any
) -> Any:
    """Convolve `states`, [batch, channels, tokens]. The kernel has the channels last."""
    return kernel(states.transpose(1, 2), weight, bias, activation=activation)[0].transpose(1, 2)


def _forward_with(convolve: Callable[..., Any], layer: Any, *args: Any, **kwargs: Any) -> Any:
    """Run the layer with another convolution. It calls a function of its module, which other models share."""
    names = vars(sys.modules[type(layer).__module__])
    plain, names["causal_conv1d_fn"] = names["causal_conv1d_fn"], convolve
    try:
        return type(layer).forward(layer, *args, **kwargs)
    finally:
        names["causal_conv1d_fn"] = plain


def allocator_environment() -> dict[str, str]:
    """Let a trainer's blocks of GPU memory grow, since rows of many lengths would otherwise leave them in fragments.

    The user's own settings stand. Servers must not get this one: vLLM's sleep mode has an allocator of its own.
    """
    is_set = {"PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF"} & os.environ.keys()
    return {} if is_set else {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
