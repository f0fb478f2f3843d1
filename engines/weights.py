"""Loading a model the same way for the embedded engine and the trainer."""

import warnings
from typing import Any

import torch
import transformers

from rootstill.core.config import RoleConfig
from rootstill.engines.hub import loading


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_model(role: RoleConfig, device: torch.device) -> Any:
    """The checkpoint's own class, as vLLM serves it.

    For Qwen3.5, `AutoModelForCausalLM` gives a text-only class with other module names, and vLLM would then ignore the
    adapter in silence.
    """
    by_device = torch.float32 if device.type == "cpu" else torch.bfloat16
    dtype = by_device if role.dtype == "auto" else getattr(torch, role.dtype)
    # Their new names are missing from the older transformers releases that we support.
    warnings.filterwarnings("ignore", message="`(past_key_values|gradient_checkpointing_enable)` is deprecated")
    transformers.logging.disable_progress_bar()
    with loading(role.model):
        config = transformers.AutoConfig.from_pretrained(role.model, revision=role.revision)
        kind = getattr(transformers, (config.architectures or [""])[0], transformers.AutoModelForCausalLM)
        return kind.from_pretrained(role.model, revision=role.revision, dtype=dtype, device_map={"": device})
