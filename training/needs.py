"""What a training will take of the machine, so that `plan` and the servers can make room for it."""

import importlib.util
from collections.abc import Sequence

from rootstill.core.config import TrainConfig
from rootstill.core.roles import RoleConfig
from rootstill.engines.footprint import itemsize_of, shape_of, weight_bytes
from rootstill.engines.hardware import Hardware, local_hardware
from rootstill.engines.sleeping import TrainerNeeds
from rootstill.training.memory import Estimate, estimate
from rootstill.training.session import TrainingJob

PROCESS_BYTES = 4e9
"""On the host, for each process: Python, torch and CUDA's libraries."""


def has_fla(hardware: Hardware) -> bool:
    return hardware.assumed or bool(hardware.gpus and importlib.util.find_spec("fla"))


def training_estimate(config: TrainConfig, role: RoleConfig, hardware: Hardware) -> Estimate:
    return estimate(
        shape_of(role),
        config.method,
        config.lora_rank,
        shards=config.all_processes if config.sharded else 1,
        recompute=config.gradient_checkpointing,
        offload=config.offload != "never" and bool(hardware.gpus),
        device_type=hardware.device_type,
        itemsize=itemsize_of(role, hardware),
        fast_kernels=has_fla(hardware),
        auto_gpu_bytes=hardware.gpu_bytes if config.offload == "auto" else 0,
    )


def trainer_needs(
    config: TrainConfig, role: RoleConfig, longest_row: int, hardware: Hardware, gpus: Sequence[int] = ()
) -> TrainerNeeds:
    """Estimate the peaks on a GPU box. On the host, that is in a step, or while the model is loaded or saved."""
    memory = training_estimate(config, role, hardware)
    gathered = max(12 * memory.trained_weights, weight_bytes(role, hardware) * config.sharded)
    return TrainerNeeds(
        gpus=tuple(gpus or range(config.processes)),
        device_bytes=memory.device(longest_row),
        host_bytes=config.processes * PROCESS_BYTES + max(gathered, config.processes * memory.host(longest_row)),
    )


def needs_of(job: TrainingJob, gpus: Sequence[int] = ()) -> TrainerNeeds:
    """Return what a job needs of this machine. With no GPU, nothing has to make room."""
    hardware = local_hardware()
    return trainer_needs(job.config, job.role, job.longest_row, hardware, gpus) if hardware.gpus else TrainerNeeds()
