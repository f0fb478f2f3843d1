"""4-bit weights for QLoRA."""

from typing import Any

import torch
from transformers import BitsAndBytesConfig

from rootstill.sft.lora import ROUTERS, linear_layers


def quantised_layers(shape: Any) -> dict[str, Any]:
    """By name. The head, routers and vision tower stay as they are, and bitsandbytes cannot take fused experts."""
    decoder = shape.get_decoder()
    chosen = {decoder.get_submodule(name) for name in linear_layers(shape) if name.rpartition(".")[2] not in ROUTERS}
    return {name: module for name, module in shape.named_modules() if module in chosen}


def four_bit(shape: Any, dtype: torch.dtype) -> Any:
    linear = {name for name, module in shape.named_modules() if isinstance(module, torch.nn.Linear)}
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=dtype,
        llm_int8_skip_modules=sorted(linear - quantised_layers(shape).keys()),
    )


def quantised_share(model: Any) -> float:
    """Of a loaded model's weights, those that really have 4 bits."""
    small = [weight.quant_state.shape.numel() for weight in model.parameters() if hasattr(weight, "quant_state")]
    rest = sum(weight.numel() for weight in model.parameters() if not hasattr(weight, "quant_state"))
    return float(sum(small) / (sum(small) + rest))
