"""What a run will need, from the rooms' sizes: calls, tokens and disk space."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from huggingface_hub import constants, try_to_load_from_cache

from rootstill.core.config import Config
from rootstill.core.roles import CHARS_PER_TOKEN, JudgeConfig, RoleConfig
from rootstill.engines.footprint import count_weights, shape_of
from rootstill.engines.hardware import Hardware
from rootstill.pipeline.findings import Check, gb
from rootstill.rooms.room import Room
from rootstill.training.needs import training_estimate

MEMO_TOKENS = 8000
"""A guess. `pilot` measures."""
ROLLOUT_BYTES_PER_TOKEN = 20
"""Of the root's context: ids, logprobs and text, in the journal and the trajectory."""


def reader_calls(config: Config, room: Room) -> int:
    """Count the calls of one `review` of a whole room."""
    part = min(config.harness.review_chars, 3 * (config.subagent.context_tokens - config.subagent.reply_tokens))
    return sum(document.size // part + 1 for document in room.store.documents.values())


def most_runs(config: Config) -> int:
    """Count a training room's rollouts, if every round runs and the room needs any hint in each."""
    return config.sampling.per_room * config.rounds * (2 if config.sampling.hint else 1)


def count_trainings(config: Config) -> int:
    """Count a role's trainings: one for each round, as many for the control, and one for each trial."""
    return config.rounds * (1 + config.eval.unfiltered) + len(config.selection.trials)


def most_kept(config: Config) -> int:
    """Count the rollouts of a room that one round may accept."""
    return min(filter(None, (config.sampling.per_room, config.filter.top_k, config.sampling.quota)))


def count_tokens(config: Config, train: Sequence[Room], held_out: Sequence[Room]) -> Iterator[Check]:
    """Estimate each stage's tokens, if every rollout reads its whole room once through `review`."""

    def reading(rooms: Sequence[Room], runs: int) -> str:
        once, calls = sum(room.store.tokens for room in rooms), runs * sum(reader_calls(config, room) for room in rooms)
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
        runs = most_runs(config)
        kept = len(train) * most_kept(config)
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
        runs
        * (reader_calls(config, room) * per_call + per_run * ROLLOUT_BYTES_PER_TOKEN + 1000 * len(room.task.criteria))
        for rooms, runs in (
            (train, most_runs(config)),
            (held_out, config.eval.rollouts_per_room(bool(config.sampling.hint))),
        )
        for room in rooms
    )
    # A checkpoint has the weights and two moments in float32, and the old one stays until the new one is whole.
    run_bytes += 28 * training_estimate(config.train, config.root, hardware).trained_weights if trains else 0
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
