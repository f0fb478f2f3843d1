"""The root with a LoRA adapter, as a function from a row to the logprobs of its trained tokens."""

import re
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch.utils.checkpoint import checkpoint

from rootstill.core.config import TrainConfig
from rootstill.core.errors import RootstillError

LOGITS_PER_CHUNK = 1 << 26
"""Positions times vocabulary: 256 MB of float32, however long the row."""
_ROUTERS = {"gate", "router", "shared_expert_gate"}


def lora_targets(model: Any, names: tuple[str, ...] | None) -> str:
    """A pattern for linear layers of the text decoder. It leaves out vision towers, which vLLM does not adapt."""
    decoder = model.get_decoder()
    prefix = next(name for name, module in model.named_modules() if module is decoder)
    linear = {
        name.rpartition(".")[2] for name, module in decoder.named_modules() if isinstance(module, torch.nn.Linear)
    }
    chosen = set(names) if names else linear - _ROUTERS
    if not chosen or chosen - linear:
        raise RootstillError(
            f"train.lora_targets must be among this model's linear layers: {', '.join(sorted(linear))}"
        )
    return rf"{re.escape(prefix)}\..*\.({'|'.join(sorted(chosen))})"


def add_adapter(model: Any, config: TrainConfig) -> Any:
    if config.gradient_checkpointing:
        model.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})
    targets = lora_targets(model, config.lora_targets)
    lora = LoraConfig(r=config.lora_rank, lora_alpha=config.lora_alpha, target_modules=targets, task_type="CAUSAL_LM")
    return get_peft_model(model, lora)


class TokenLogprobs(torch.nn.Module):
    """Logits are made only where there is a label, a chunk at a time, and again in the backward pass."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """`ids` and `mask` are [length]. The result is float32, one value per true in `mask`."""
        plain = self.model.get_base_model() if hasattr(self.model, "get_base_model") else self.model
        head = plain.get_output_embeddings()
        states = plain.base_model(input_ids=ids[None, :-1], use_cache=False).last_hidden_state[0]
        states, labels = states[mask[1:]], ids[1:][mask[1:]]

        def chunk(states: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
            return -torch.nn.functional.cross_entropy(head(states).float(), labels, reduction="none")

        size = max(1, LOGITS_PER_CHUNK // head.weight.shape[0])
        pairs = zip(states.split(size), labels.split(size), strict=True)
        return torch.cat([checkpoint(chunk, *pair, use_reentrant=False) for pair in pairs])
