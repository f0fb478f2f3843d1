"""The layers for which a vLLM server keeps LoRA slots.

By default it keeps them for every expert of a mixture, which takes gigabytes of each GPU. Rootstill adapts no expert.
"""

from collections.abc import Iterable

from safetensors import safe_open

from rootstill.core.artefacts import Adapter
from rootstill.core.roles import RoleConfig
from rootstill.engines.hardware import local_hardware
from rootstill.engines.hub import text_config_of

_ATTENTION = ("q_proj", "k_proj", "v_proj", "o_proj")
_LINEAR_ATTENTION = ("in_proj_qkv", "in_proj_z", "in_proj_a", "in_proj_b", "out_proj")
_SHARED_EXPERT = ("gate_proj", "up_proj", "down_proj")
_TARGETS = {"qwen3_moe": _ATTENTION, "qwen3_5_moe_text": (*_ATTENTION, *_LINEAR_ATTENTION, *_SHARED_EXPERT)}
"""By `model_type`. vLLM does not start if it cannot adapt a layer that is named, so only known mixtures are here."""


def lora_targets(role: RoleConfig, adapters: Iterable[Adapter] = ()) -> tuple[str, ...]:
    """Return the names for `--lora-target-modules`, or none if the server is to adapt all that it can.

    That is so if one of `adapters`, made elsewhere, changes other layers: vLLM would leave those out with no error.
    """
    targets = _TARGETS.get(text_config_of(role.model, role.revision).get("model_type", ""), ())
    layers = (layer for adapter in adapters if adapter.weights_file.exists() for layer in _adapted_layers(adapter))
    fit = targets and all(layer.rpartition(".")[2] in targets and ".experts" not in layer for layer in layers)
    return targets if fit else ()


def slots_slow_it(role: RoleConfig) -> bool:
    """Say whether a model is slower with empty LoRA slots. On a GPU, a mixture of experts loses its fastest kernel."""
    return local_hardware().gpus > 0 and bool(text_config_of(role.model, role.revision).get("num_experts_per_tok"))


def _adapted_layers(adapter: Adapter) -> set[str]:
    with safe_open(adapter.weights_file, "numpy") as weights:
        return {name.partition(".lora_")[0] for name in weights.keys()}  # noqa: SIM118
