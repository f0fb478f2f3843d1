"""One budget of memory for each GPU and one for the host, in each stage of a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rootstill.core.config import Config
from rootstill.core.roles import CHARS_PER_TOKEN, RoleConfig, TrainedRole
from rootstill.engines.families import linear_attention_layers
from rootstill.engines.footprint import cache_values, count_weights, itemsize_of, shape_of, state_bytes, weight_bytes
from rootstill.engines.hardware import Hardware
from rootstill.engines.placement import RESERVE_BYTES, Placement, ServerKey, place, server_of
from rootstill.engines.sleeping import USABLE, Sleeper, TrainerNeeds, beside, may_sleep
from rootstill.engines.weights import attention_options
from rootstill.pipeline.findings import Check, gb
from rootstill.pipeline.stage_roles import roles_by_stage
from rootstill.training.layers import can_pack
from rootstill.training.lora import choose_targets, layers_missed, quantised_layers
from rootstill.training.needs import has_fla, trainer_needs, training_estimate
from rootstill.training.quantised import check_can_shard

LIVE_STATES = 2
"""vLLM holds a running sequence's recurrent state, and its copy at the last block's end."""


def placements_of(config: Config, roles: Sequence[RoleConfig], hardware: Hardware) -> dict[ServerKey, Placement]:
    """Place the servers of roles that work at the same time. Models in the stage's own process share one device."""
    embedded = {server_of(role, config.serving) for role in roles if role.in_process}
    shared = {key: Placement((0,), 1, config.vllm.gpu_memory / len(embedded)) for key in embedded}
    return place(roles, config.serving, hardware) | shared


@dataclass(frozen=True)
class _Cache:
    """The cache of one model's replicas together, in bytes."""

    size: float
    per_token: int
    per_sequence: int

    def taken_by(self, tokens: float) -> float:
        return tokens * self.per_token + self.per_sequence


def _cache_of(role: RoleConfig, placement: Placement, hardware: Hardware) -> _Cache:
    size, shape = placement.tensor_parallel, shape_of(role)
    each = hardware.device_bytes * placement.gpu_memory - RESERVE_BYTES * bool(hardware.gpus)
    return _Cache(
        len(placement.replicas) * (size * each - weight_bytes(role, hardware)),
        cache_values(shape, size) * itemsize_of(role, hardware),
        LIVE_STATES * state_bytes(shape),
    )


def check_serving(config: Config, hardware: Hardware) -> Iterator[Check]:
    serving = config.serving
    for stage, roles in roles_by_stage(config).items():
        for key, placement in placements_of(config, roles, hardware).items():
            role = next(role for role in roles if server_of(role, serving) == key)
            users = {name: user for name, user in config.roles.items() if server_of(user, serving) == key}
            cache, context = (
                _cache_of(role, placement, hardware),
                max(it.context_tokens for it in (role, *users.values())),
            )
            tokens = int((cache.size / len(placement.replicas) - cache.per_sequence) / cache.per_token)
            text = f"{role.model}: {gb(weight_bytes(role, hardware))} of weights"
            text += f" on {placement}" if hardware.gpus else ""
            if tokens < context:
                advice = "raise vllm.tensor_parallel or the role's own, or lower context_tokens"
                yield Check(stage, "STOP", f"{text}, which leaves no cache for {context:,} tokens; {advice}")
                continue
            yield Check(stage, "ok", f"{text}, and a cache of about {tokens:,} tokens in each server")
            if stage == "sample" and hardware.gpus and role.needs_own_server and "root" in users:
                yield _check_concurrency(config, cache, has_readers="subagent" in users)


def _check_concurrency(config: Config, cache: _Cache, has_readers: bool) -> Check:
    """Compare `sampling.concurrency` with the roots that fit beside the readers. All texts are half of their limit."""
    reader, chosen = config.subagent, config.sampling.concurrency
    part = min(config.harness.review_chars / CHARS_PER_TOKEN, reader.context_tokens - reader.reply_tokens)
    own_tokens = (part / config.sampling.per_room + reader.reply_tokens) / 2  # A room's rollouts share the part.
    readers = has_readers * reader.concurrency * cache.taken_by(own_tokens)
    fitting = max(1, int((USABLE * cache.size - readers) / cache.taken_by(config.root.context_tokens / 2)))
    text = f"{chosen} run at once, and the cache holds about {fitting} roots with half of their context"
    text += f", beside {gb(readers)} for readers" if has_readers else ""
    if min(chosen, config.root.concurrency) < fitting / 2:
        advice = "raise sampling.concurrency and root.concurrency, or the GPU will idle"
        return Check("episodes", "warn", f"{text}; {advice}")
    if chosen > 1.25 * fitting:
        lowered = "sampling.concurrency or subagent.concurrency" if has_readers else "sampling.concurrency"
        return Check("episodes", "warn", f"{text}; lower {lowered}, or requests will wait and be computed again")
    evicted = ". A long review pushes waiting roots out of it, unless the readers have their own GPUs"
    return Check("episodes", "ok", text + evicted * has_readers)


def check_training(config: Config, hardware: Hardware, name: TrainedRole = "root") -> Iterator[Check]:
    role: RoleConfig = getattr(config, name)
    yield from _check_model(config, role, hardware)
    row = min(role.context_tokens, config.train.max_row_tokens or role.context_tokens)
    memory = training_estimate(config.train, role, hardware)
    host = USABLE * hardware.host_bytes / config.train.processes
    longest = memory.longest(hardware.gpu_bytes or host, host)
    text = f"a row of {row:,} tokens takes about {gb(memory.device(row))} in each process"
    advice = f"lower {name}.context_tokens, or see docs/training.md for ways to save memory"
    if row > longest:
        yield Check("train", "STOP", f"{text}, but the trainer holds only {longest:,} tokens; {advice}")
    elif memory.device(row) > USABLE * hardware.gpu_bytes > 0:
        yield Check("train", "warn", f"{text}, which leaves less than a tenth of the GPU spare; {advice}")
    else:
        yield Check("train", "ok", f"{text}; about {longest:,} would fit")
    if hardware.gpus:
        yield _check_host(config, trainer_needs(config.train, role, row, hardware), hardware)


def _check_host(config: Config, trainer: TrainerNeeds, hardware: Hardware) -> Check:
    """Add up the trainer and the servers that sleep beside it, by the rule that the run itself will follow."""
    text = f"training takes up to {gb(trainer.host_bytes)} of the host's {gb(hardware.host_bytes)}"
    if trainer.host_bytes > USABLE * hardware.host_bytes:
        return Check("host", "STOP", f"{text}; lower train.max_row_tokens, or use a machine with more")
    roles = {server_of(role, config.serving): role for role in config.roles.values() if role.needs_own_server}
    stages = roles_by_stage(config)
    kept = place(stages["sample"], config.serving, hardware) | place(stages["grade"], config.serving, hardware)
    sleepers = [
        Sleeper(placement, weight_bytes(roles[key], hardware))
        for key, placement in kept.items()
        if placement.overlaps(trainer.gpus)
    ]
    if not (sleepers and config.vllm.sleep and config.vllm.pause_for_training):
        return Check("host", "ok", text)
    on_gpu, on_host = beside(sleepers, trainer)
    text += f"; with sleeping servers that is {gb(on_host)}, and {gb(on_gpu)} of a GPU"
    if may_sleep(sleepers, trainer, hardware):
        return Check("host", "ok", text)
    return Check("host", "warn", f"{text}, so for rows of that length they will stop and start again instead")


def _check_model(config: Config, role: RoleConfig, hardware: Hardware) -> Iterator[Check]:
    """Name what makes this model's training slower or larger than usual."""
    train, shape = config.train, shape_of(role)
    check_can_shard(train, role)
    if getattr(shape.config, "quantization_config", None):
        yield Check("train", "warn", f"{role.model} is quantised already; name its bfloat16 release before you sample")
    if train.processes > hardware.gpus > 0:
        yield Check("train", "STOP", f"train.processes needs {train.processes} GPUs; there are {hardware.gpus}")
    if train.method != "full" and (missed := layers_missed(shape, choose_targets(shape, train.lora_targets))):
        yield Check("train", "warn", f"train.lora_targets leaves {missed} layers with no adapter")
    if train.method == "qlora":
        share = sum(layer.weight.numel() for layer in quantised_layers(shape).values()) / count_weights(shape)
        yield Check("train", "ok" if share > 0.5 else "warn", f"{share:.0%} of the weights would have 4 bits")
    if not can_pack(text_config := shape.get_decoder().config):
        yield Check("train", "warn", f"{text_config.model_type} trains without packing, and may need more memory")
    if attention_options(shape.config):
        text = "caps its attention scores, so its memory grows with the square of a row, which the estimate leaves out"
        yield Check("train", "warn", f"{text_config.model_type} {text}")
    if linear_attention_layers(text_config) and hardware.gpus:
        slow = "flash-linear-attention is missing, so training is slower and needs more memory; install the gpu extra"
        if not hardware.assumed:
            fast = has_fla(hardware)
            yield Check("kernels", "ok" if fast else "warn", "flash-linear-attention is installed" if fast else slow)
