"""Which roles share a vLLM server, and which GPUs each server gets."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rootstill.core.config import Serving, VllmConfig
from rootstill.core.errors import RootstillError
from rootstill.core.roles import PLACEMENT, RoleConfig, SubagentConfig
from rootstill.engines.hardware import Hardware

RESERVE_BYTES = 5e9
"""A server's activations and CUDA graphs, on each of its GPUs."""
READERS_SHARE = 0.96
"""Of an episode's tokens."""
FULLEST = 0.7
"""The share of its GPUs' memory that a model's weights may fill, when Rootstill chooses to give it fewer."""


@dataclass(frozen=True)
class Placement:
    """Where and how one model's replicas run."""

    gpus: tuple[int, ...]
    """Numbered among the visible ones."""
    tensor_parallel: int
    gpu_memory: float
    args: tuple[str, ...] = ()

    @property
    def replicas(self) -> list[tuple[int, ...]]:
        """The GPUs of each replica."""
        size = self.tensor_parallel
        return [self.gpus[first : first + size] for first in range(0, len(self.gpus), size)]

    def overlaps(self, gpus: Iterable[int]) -> bool:
        return not set(self.gpus).isdisjoint(gpus)

    def __str__(self) -> str:
        size = f"{len(self.replicas)} x {self.tensor_parallel}"
        return f"GPUs {','.join(map(str, self.gpus))} ({size}), with {self.gpu_memory:.0%} of their memory"


class ServerKey(NamedTuple):
    """What roles must have in common to share an engine."""

    weights: tuple[object, ...]
    gpus: tuple[int, ...]
    tensor_parallel: int | None
    vllm_args: tuple[str, ...]


class _Size(NamedTuple):
    weight_bytes: float
    work: float
    """Its share of the tokens, times the weights that a token passes through."""


def _weights_of(role: RoleConfig) -> tuple[object, ...]:
    return role.engine, role.model, role.revision, role.dtype, role.urls, role.served_name


def server_of(role: RoleConfig, serving: Serving) -> ServerKey:
    """Return the key of a role's engine. A role that is not placed uses the largest servers that have its model."""
    if not role.is_placed:
        alike = (other for other in serving.roles.values() if _weights_of(other) == _weights_of(role))
        role = max(alike, key=lambda other: (len(other.gpus), other.is_placed), default=role)
    return ServerKey(_weights_of(role), *(getattr(role, key) for key in PLACEMENT))


def ranks_to_come(server: ServerKey, serving: Serving) -> list[int]:
    """Return the rank of each adapter that the run may train for a server."""
    return [serving.lora_rank for role in serving.adapted if server_of(role, serving) == server]


def gpus_wanted(serving: Serving) -> int:
    """Count the GPUs that a machine must have for the config's servers."""
    servers = {server_of(role, serving) for role in serving.roles.values() if role.needs_own_server}
    pooled = serving.vllm.replicas * serving.vllm.tensor_parallel
    return max((max(it.gpus) + 1 if it.gpus else max(pooled, it.tensor_parallel or 1) for it in servers), default=0)


def place(roles: Iterable[RoleConfig], serving: Serving, hardware: Hardware) -> dict[ServerKey, Placement]:
    """Place the servers of roles that work at the same time. Those with no `gpus` divide what `vllm.*` gives."""
    users: dict[ServerKey, list[RoleConfig]] = {}
    for role in filter(lambda role: role.needs_own_server, roles):
        users.setdefault(server_of(role, serving), []).append(role)
    vllm, is_crowded = serving.vllm, len(users) > 1 and hardware.gpus > 0
    sizes = {key: _size(them, hardware) if is_crowded else _Size(0, 1) for key, them in users.items()}
    placed = {key: _as_asked(key, _name(users[key][0], serving), vllm, hardware) for key in users if key.gpus}
    if unplaced := {key: size for key, size in sizes.items() if key not in placed}:
        taken = {gpu for key in placed for gpu in key.gpus}
        placed |= _divide(unplaced, _free_gpus(unplaced, taken, vllm, hardware), vllm, hardware)
    for key in users:
        _check_arguments(placed[key].args, bool(ranks_to_come(key, serving)))
    return {key: replace(placed[key], gpu_memory=_memory_share(key, placed, sizes, hardware)) for key in users}


def _name(role: RoleConfig, serving: Serving) -> str:
    owners = (name for name, other in serving.roles.items() if other.gpus == server_of(role, serving).gpus)
    return next(owners, "an arm's role")


def _size(roles: Sequence[RoleConfig], hardware: Hardware) -> _Size:
    from rootstill.engines.footprint import active_weights, shape_of, weight_bytes  # torch loads only for a choice.

    share = READERS_SHARE if any(isinstance(role, SubagentConfig) for role in roles) else 1 - READERS_SHARE
    return _Size(weight_bytes(roles[0], hardware), share * active_weights(shape_of(roles[0])))


def _as_asked(key: ServerKey, name: str, vllm: VllmConfig, hardware: Hardware) -> Placement:
    size = key.tensor_parallel or min(vllm.tensor_parallel, len(key.gpus))
    if len(key.gpus) % size:
        raise RootstillError(
            f"{name}.gpus has {len(key.gpus)} GPUs, which servers of {size} cannot fill; "
            f"change it, or set {name}.tensor_parallel"
        )
    if max(key.gpus) >= hardware.gpus > 0:
        raise RootstillError(f"{name}.gpus names GPU {max(key.gpus)}, and this machine shows {hardware.gpus}, from 0")
    return _on(key, key.gpus, size, vllm)


def _free_gpus(servers: Iterable[ServerKey], taken: set[int], vllm: VllmConfig, hardware: Hardware) -> list[int]:
    """Return the GPUs for servers that name none: those that no other role names, if they are enough for one."""
    largest = max(key.tensor_parallel or vllm.tensor_parallel for key in servers)
    wanted = max(largest, vllm.replicas * vllm.tensor_parallel)
    if wanted > hardware.gpus > 0:
        raise RootstillError(f"vllm.replicas and tensor_parallel need {wanted} GPUs; there are {hardware.gpus}")
    free = [gpu for gpu in range(hardware.gpus or wanted) if gpu not in taken]
    return free[:wanted] if len(free) >= largest else list(range(wanted))


def _divide(
    sizes: Mapping[ServerKey, _Size], gpus: Sequence[int], vllm: VllmConfig, hardware: Hardware
) -> dict[ServerKey, Placement]:
    """Give each model one replica, and the other GPUs to whichever has most work for each. Failing that, all share."""
    asked = {key: key.tensor_parallel or vllm.tensor_parallel for key in sizes}
    widths, room = dict(asked), FULLEST * hardware.gpu_bytes * vllm.gpu_memory
    while sum(widths.values()) > len(gpus):
        can_halve = [key for key, width in widths.items() if width % 2 == 0 and not key.tensor_parallel]
        can_halve = [key for key in can_halve if sizes[key].weight_bytes < room * widths[key] / 2]
        if not can_halve:
            return {key: _on(key, gpus[: len(gpus) // size * size], size, vllm) for key, size in asked.items()}
        widths[min(can_halve, key=lambda key: sizes[key].weight_bytes / widths[key])] //= 2
    counts = dict(widths)
    while fitting := [key for key, width in widths.items() if sum(counts.values()) + width <= len(gpus)]:
        busiest = max(fitting, key=lambda key: sizes[key].work / counts[key])
        counts[busiest] += widths[busiest]
    left = iter(gpus)
    return {key: _on(key, [next(left) for _ in range(count)], widths[key], vllm) for key, count in counts.items()}


def _on(key: ServerKey, gpus: Sequence[int], tensor_parallel: int, vllm: VllmConfig) -> Placement:
    return Placement(tuple(gpus), tensor_parallel, vllm.gpu_memory, vllm.args + key.vllm_args)


def _memory_share(
    key: ServerKey, placed: Mapping[ServerKey, Placement], sizes: Mapping[ServerKey, _Size], hardware: Hardware
) -> float:
    """Return a server's share of its most crowded GPU: its weights, and an equal part of what all the weights leave."""

    def weights(server: ServerKey) -> float:
        return sizes[server].weight_bytes / placed[server].tensor_parallel / hardware.device_bytes

    def on(gpu: int) -> float:
        sharing = [other for other, placement in placed.items() if gpu in placement.gpus]
        return weights(key) + (placed[key].gpu_memory - sum(map(weights, sharing))) / len(sharing)

    return round(min(map(on, placed[key].gpus)), 3)


def _check_arguments(args: Sequence[str], will_adapt: bool) -> None:
    """Refuse now what vLLM would refuse only once there is an adapter to serve."""
    words = [word for argument in args for word in argument.replace("_", "-").split("=", 1)]
    counts = [value for flag, value in itertools.pairwise(words) if flag in ("--api-server-count", "-asc")]
    if will_adapt and counts and counts[-1] != "1":
        raise RootstillError(
            "vLLM cannot load an adapter with several API servers; give --api-server-count only to the "
            "`vllm_args` of a role that is not trained"
        )
