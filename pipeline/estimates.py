"""What a run will need, from the models' shapes and the rooms' sizes: memory, tokens and disk space."""

import functools
import importlib.util
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from huggingface_hub import constants, try_to_load_from_cache

from rootstill.core.config import Config
from rootstill.core.errors import RootstillError
from rootstill.core.own_arms import teacher_sections
from rootstill.core.roles import CHARS_PER_TOKEN, JudgeConfig, RoleConfig, TrainedRole
from rootstill.engines.families import linear_attention_layers
from rootstill.engines.hardware import Hardware
from rootstill.engines.vllm_process import weights_of
from rootstill.engines.weights import attention_options, dtype_of, load_shape
from rootstill.rooms.room import Room
from rootstill.training.layers import can_pack
from rootstill.training.lora import choose_targets, layers_missed, quantised_layers
from rootstill.training.memory import Estimate, estimate


@dataclass(frozen=True)
class Check:
    """One line of a plan."""

    topic: str
    verdict: Literal["ok", "warn", "STOP"]
    text: str


def guarded(topic: str, check: Callable[[], Iterable[Check]]) -> Iterator[Check]:
    """Run a check and turn its error into a finding, so that one plan shows every problem."""
    try:
        yield from check()
    except (RootstillError, OSError) as error:
        yield Check(topic, "STOP", " ".join(str(error).split()))


def gb(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"


SERVER_RESERVE_BYTES = 5e9
"""On each GPU: vLLM's activations and CUDA graphs."""
shape_of = functools.cache(load_shape)


def count_weights(shape: Any) -> int:
    return sum(weight.numel() for weight in shape.parameters())


def _itemsize(role: RoleConfig, hardware: Hardware) -> int:
    return dtype_of(role, torch.device(hardware.device_type)).itemsize


def _weight_bytes(role: RoleConfig, hardware: Hardware) -> float:
    quantisation = getattr(shape_of(role).config, "quantization_config", None) or {}
    size = quantisation.get("bits", 8) / 8 if quantisation else _itemsize(role, hardware)
    return float(count_weights(shape_of(role)) * size)


def _cache_values(shape: Any, tensor_parallel: int) -> int:
    """Count the cached values of a token over a server's GPUs. Each holds at least one head, or a whole latent."""
    config = shape.get_decoder().config
    layers = config.num_hidden_layers - linear_attention_layers(config)
    if getattr(config, "is_heterogeneous", False):  # Gemma 4's layers differ. Count all as the widest.
        config = max(config.per_layer_config, key=lambda layer: getattr(layer, "head_dim", 0))
    if latent := getattr(config, "kv_lora_rank", None):
        return int(layers * (latent + config.qk_rope_head_dim) * tensor_parallel)
    if not (layers and getattr(config, "num_attention_heads", None)):  # A recurrent model caches nothing by token.
        return 1
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    return int(layers * 2 * max(heads, tensor_parallel) * size)


def check_serving(config: Config, hardware: Hardware) -> Iterator[Check]:
    vllm, sampling = (
        config.vllm,
        [role for role in (config.root, config.subagent, config.supervisor) if role.needs_model],
    )
    stages: dict[str, Sequence[RoleConfig | None]] = {
        "sample": [*sampling, config.judge if config.sampling.quota or config.sampling.branches else None],
        "grade": [config.judge],
        "eval": sampling,
        **{key.replace(".", " "): [role] for key, role in config.roles.items() if key.startswith("eval.judge")},
    }
    if config.rooms.needs_author:
        stages["author"] = [config.author]
    if config.teacher:
        stages["teacher"] = [*teacher_sections(config)[:2], *sampling[2:]]
    if supervisor := config.for_any_stage().roles.get("supervisor"):  # Its own stage trains it, beside the others.
        stages["supervisor"] = [*sampling, supervisor, config.judge]
    if (needed := vllm.replicas * vllm.tensor_parallel) > max(hardware.gpus, 1) and any(
        role.needs_own_server for role in config.roles.values()
    ):
        yield Check(
            "serving", "STOP", f"vllm.replicas and tensor_parallel need {needed} GPUs; there are {hardware.gpus}"
        )
        return
    for stage, roles in stages.items():
        local = {weights_of(role): role for role in roles if role and role.needs_model and not role.url}
        copies = len(local) + (stage == "eval" and config.train.method == "full")
        for role in local.values():
            gpus, weights = vllm.tensor_parallel if role.needs_own_server else 1, _weight_bytes(role, hardware)
            share = hardware.device_bytes * vllm.gpu_memory / copies
            free = gpus * (share - SERVER_RESERVE_BYTES * bool(hardware.gpus)) - weights
            tokens = int(free / _cache_values(shape_of(role), gpus) / _itemsize(role, hardware))
            context = max(
                user.context_tokens for user in (role, *config.roles.values()) if weights_of(user) == weights_of(role)
            )
            text = f"{role.model}: {gb(weights)} of weights in {gb(share * gpus)}, "
            if tokens < context:
                advice = "raise vllm.tensor_parallel, or lower context_tokens"
                yield Check(stage, "STOP", f"{text}which leaves no cache for {context:,} tokens; {advice}")
            else:
                yield Check(stage, "ok", f"{text}and a cache of about {tokens:,} tokens")
                if stage == "sample" and hardware.gpus and role.needs_own_server and role.model == config.root.model:
                    yield _check_concurrency(config, tokens * vllm.replicas)


def _check_concurrency(config: Config, cache_tokens: int) -> Check:
    """Compare `sampling.concurrency` with the roots that fit in the cache, each with half of its context filled."""
    fitting, chosen = max(1, 2 * cache_tokens // config.root.context_tokens), config.sampling.concurrency
    text = f"{chosen} run at once, and the cache holds about {fitting} roots with half of their context"
    if min(chosen, config.root.concurrency) < fitting / 2:
        return Check(
            "episodes", "warn", f"{text}; raise sampling.concurrency and root.concurrency, or the GPU will idle"
        )
    if chosen > 2 * fitting:
        return Check("episodes", "warn", f"{text}; lower sampling.concurrency, or their turns will be computed again")
    return Check("episodes", "ok", text)


def training_estimate(config: Config, hardware: Hardware, name: TrainedRole = "root") -> Estimate:
    train, role = config.train, getattr(config, name)
    return estimate(
        shape_of(role),
        train.method,
        train.lora_rank,
        shards=train.all_processes if train.sharded else 1,
        recompute=train.gradient_checkpointing,
        offload=train.offload != "never" and bool(hardware.gpus),
        device_type=hardware.device_type,
        itemsize=_itemsize(role, hardware),
        fast_kernels=_has_fla(hardware),
    )


def _has_fla(hardware: Hardware) -> bool:
    return hardware.assumed or bool(hardware.gpus and importlib.util.find_spec("fla"))


def check_training(config: Config, hardware: Hardware, name: TrainedRole = "root") -> Iterator[Check]:
    role: RoleConfig = getattr(config, name)
    train, shape = config.train, shape_of(role)
    if getattr(shape.config, "quantization_config", None):
        yield Check("train", "warn", f"{role.model} is quantised already; train on its bfloat16 release")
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
            fast = _has_fla(hardware)
            yield Check("kernels", "ok" if fast else "warn", "flash-linear-attention is installed" if fast else slow)
    memory, host = training_estimate(config, hardware, name), 0.8 * hardware.host_bytes / train.processes
    gathered = max(12 * memory.trained_weights, _weight_bytes(role, hardware) * train.sharded)
    if hardware.gpus and gathered > 0.8 * hardware.host_bytes:
        yield Check("train", "STOP", f"loading or saving takes {gb(gathered)} on the host; use a machine with more")
    longest = memory.longest(hardware.gpu_bytes or host, host)
    row = min(role.context_tokens, train.max_row_tokens or role.context_tokens)
    text = f"a row of {row:,} tokens takes about {gb(memory.device(row))} in each process"
    text += f", and up to {gb(memory.host(row))} on the host" if memory.offloads else ""
    if row > longest:
        advice = f"lower {name}.context_tokens, or see docs/training.md for ways to save memory"
        yield Check("train", "STOP", f"{text}, but the trainer holds only {longest:,} tokens; {advice}")
    else:
        yield Check("train", "ok", f"{text}; about {longest:,} would fit")


MEMO_TOKENS = 8000
"""A guess. `pilot` measures."""
ROLLOUT_BYTES_PER_TOKEN = 20
"""Of the root's context: ids, logprobs and text, in the journal and the trajectory."""


def _calls(config: Config, room: Room) -> int:
    part = min(config.harness.review_chars, 3 * (config.subagent.context_tokens - config.subagent.reply_tokens))
    return sum(document.size // part + 1 for document in room.store.documents.values())


def _most_runs(config: Config) -> int:
    """Count a training room's rollouts, if every round runs and the room needs any hint in each."""
    return config.sampling.per_room * config.rounds * (2 if config.sampling.hint else 1)


def count_tokens(config: Config, train: Sequence[Room], held_out: Sequence[Room]) -> Iterator[Check]:
    """Estimate each stage's tokens, if every rollout reads its whole room once through `review`."""

    def reading(rooms: Sequence[Room], runs: int) -> str:
        once, calls = sum(room.store.tokens for room in rooms), runs * sum(_calls(config, room) for room in rooms)
        return (
            f"{runs * len(rooms):,} rollouts, {calls:,} sub-agent calls, {runs * once:,} tokens read "
            f"({once:,} computed if all reads are shared), and up to {calls * config.subagent.max_tokens:,} sampled"
        )

    def judging(judge: JudgeConfig, rooms: Sequence[Room], runs: int) -> str:
        calls = runs * sum(len(room.task.criteria) for room in rooms)
        memo = min(MEMO_TOKENS, config.harness.memo_chars // CHARS_PER_TOKEN)
        with_model = f"{calls:,} judge calls, {calls * memo:,} tokens read for memos of {memo:,}, mostly from the cache"
        return with_model if judge.needs_model else "the rules judge needs no model"

    if train:
        runs = _most_runs(config)
        kept = len(train) * min(config.sampling.per_room, config.filter.top_k or runs, config.sampling.quota or runs)
        may_need_fewer = config.sampling.quota or config.sampling.hint or config.rounds > 2
        yield Check("sample", "ok", ("at most " if may_need_fewer else "") + reading(train, runs))
        yield Check("grade", "ok", judging(config.judge, train, runs))
        most = kept * config.root.context_tokens
        yield Check("train", "ok", f"at most {kept:,} rollouts: {most:,} tokens an epoch if each fills one context")
    if held_out:
        runs = config.eval.rollouts_per_room(bool(config.sampling.hint))
        yield Check("eval", "ok", f"{reading(held_out, runs)}; {judging(config.eval_judges[0], held_out, runs)}")


def check_disk(config: Config, hardware: Hardware, train: Sequence[Room], held_out: Sequence[Room]) -> Iterator[Check]:
    trains = config.root.has_token_ids
    per_call, per_run = 250 + CHARS_PER_TOKEN * config.subagent.max_tokens // 2, config.root.context_tokens
    run_bytes = sum(
        runs * (_calls(config, room) * per_call + per_run * ROLLOUT_BYTES_PER_TOKEN + 1000 * len(room.task.criteria))
        for rooms, runs in (
            (train, _most_runs(config)),
            (held_out, config.eval.rollouts_per_room(bool(config.sampling.hint))),
        )
        for room in rooms
    )
    # A checkpoint has the weights and two moments in float32, and the old one stays until the new one is whole.
    run_bytes += 28 * training_estimate(config, hardware).trained_weights if trains else 0
    loaded = [role for role in config.roles.values() if not role.url] + [config.root] * trains
    download = sum({role.model: 2 * count_weights(shape_of(role)) for role in loaded if not _is_here(role)}.values())
    needs: dict[int, tuple[Path, float]] = {}
    for path, size in ((config.run_dir, run_bytes), (Path(constants.HF_HUB_CACHE), download)):
        place = next(folder for folder in (path.resolve(), *path.resolve().parents) if folder.exists())
        first, before = needs.get(place.stat().st_dev, (place, 0))
        needs[place.stat().st_dev] = first, before + size
    for place, need in needs.values():
        free = shutil.disk_usage(place).free
        text = f"about {gb(need)} is needed on the disk of {place}"
        if hardware.assumed:
            yield Check("disk", "ok", text)
        elif need:
            yield Check("disk", "STOP" if need > free else "ok", f"{text}, and {gb(free)} is free")


def _is_here(role: RoleConfig) -> bool:
    if Path(role.model).is_dir():
        return True
    config = try_to_load_from_cache(role.model, "config.json", revision=role.revision)
    return isinstance(config, str) and any(Path(config).parent.glob("*.safetensors"))
