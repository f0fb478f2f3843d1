"""One budget for the memory that sleeping servers and the trainer need at the same time."""

from collections.abc import Sequence
from typing import NamedTuple

from rootstill.core.records import Stored
from rootstill.engines.hardware import Hardware
from rootstill.engines.placement import Placement

USABLE = 0.9
"""The share of a memory that is planned for. The rest is spare, for the system and for errors in the estimates."""
ASLEEP_BYTES = 2e9
"""What a sleeping server keeps on each of its GPUs: its CUDA context and graphs."""


class TrainerNeeds(Stored):
    """The GPUs that a trainer is about to use, and its memory."""

    gpus: tuple[int, ...] = (0,)
    device_bytes: float = 0
    """On each GPU."""
    host_bytes: float = 0
    """For all its processes together."""


class Sleeper(NamedTuple):
    placement: Placement
    weight_bytes: float

    @property
    def host_bytes(self) -> float:
        return self.weight_bytes * len(self.placement.replicas)


def beside(sleepers: Sequence[Sleeper], trainer: TrainerNeeds) -> tuple[float, float]:
    """Return the bytes in use on the fullest GPU and on the host, while these servers sleep and the trainer runs."""
    asleep = max(sum(gpu in sleeper.placement.gpus for sleeper in sleepers) for gpu in trainer.gpus)
    on_host = sum(sleeper.host_bytes for sleeper in sleepers)
    return trainer.device_bytes + asleep * ASLEEP_BYTES, trainer.host_bytes + on_host


def may_sleep(sleepers: Sequence[Sleeper], trainer: TrainerNeeds, hardware: Hardware) -> bool:
    """Say whether servers can sleep beside the trainer. If not, they must stop."""
    on_gpu, on_host = beside(sleepers, trainer)
    return on_gpu <= USABLE * hardware.gpu_bytes and on_host <= USABLE * hardware.host_bytes
