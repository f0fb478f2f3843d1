"""Refusing a checkpoint that is quantised already, where the trainer cannot take one."""

import transformers

from rootstill.core.config import TrainConfig
from rootstill.core.errors import RootstillError
from rootstill.core.roles import RoleConfig
from rootstill.engines.hub import loading


def check_can_shard(config: TrainConfig, role: RoleConfig) -> None:
    """Refuse to shard a quantised model: only the first process loads it, and the others lack its scales.

    Call this before sampling. Afterwards the run's rollouts are of this model, and it cannot be changed.
    """
    if not (config.sharded and role.has_token_ids):
        return
    with loading(role.model):
        shape = transformers.AutoConfig.from_pretrained(role.model, revision=role.revision)
    if any(getattr(part, "quantization_config", None) for part in (shape, shape.get_text_config())):
        raise RootstillError(
            f"{role.model} is quantised, and train.parallel=fsdp cannot shard that; name its bfloat16 release "
            "instead, with a new run_dir if this run has rollouts"
        )
