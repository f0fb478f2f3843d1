"""Loading a model the same way for the embedded engine and the trainer."""

import warnings
from typing import Any

import torch
import transformers

from rootstill.core.roles import RoleConfig
from rootstill.engines.hub import loading


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def dtype_of(role: RoleConfig, device: torch.device) -> torch.dtype:
    by_device = torch.float32 if device.type == "cpu" else torch.bfloat16
    return by_device if role.dtype == "auto" else getattr(torch, role.dtype)


def load_model(role: RoleConfig, device: torch.device, **options: Any) -> Any:
    """The checkpoint's own class, as vLLM serves it.

    For Qwen3.5, `AutoModelForCausalLM` gives a text-only class with other module names, and vLLM would then ignore the
    adapter in silence. `options` go to `from_pretrained`.
    """
    # Their new names are missing from the older transformers releases that we support.
    warnings.filterwarnings("ignore", message="`(past_key_values|gradient_checkpointing_enable)` is deprecated")
    transformers.logging.disable_progress_bar()
    with loading(role.model):
        options = {"revision": role.revision, "dtype": dtype_of(role, device), "device_map": {"": device}} | options
        return _class_of(role)[0].from_pretrained(role.model, **options)


def load_shape(role: RoleConfig) -> Any:
    """The model with no weights. Only its config is fetched."""
    with loading(role.model), torch.device("meta"):
        kind, config = _class_of(role)
        return kind.from_config(config) if kind is transformers.AutoModelForCausalLM else kind(config)


def _class_of(role: RoleConfig) -> tuple[Any, Any]:
    config = transformers.AutoConfig.from_pretrained(role.model, revision=role.revision)
    return getattr(transformers, (config.architectures or [""])[0], transformers.AutoModelForCausalLM), config
