"""A run's trained root as a folder that stands on its own."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import yaml
from peft import PeftModel

from rootstill.core.artefacts import Adapter
from rootstill.core.errors import RootstillError
from rootstill.core.files import staged, write_text
from rootstill.core.progress import note
from rootstill.core.roles import RoleConfig, TrainedRole
from rootstill.engines.effect import compare_effect
from rootstill.engines.hub import copy_small_files
from rootstill.engines.identity import require_same_base, weights_digest
from rootstill.engines.vllm_process import served_rank
from rootstill.engines.weights import load_model
from rootstill.training.leftovers import keep_leftovers


def export_root(
    trained: Mapping[TrainedRole, Adapter], out: Path, merge: bool = False, dtype: str | None = None
) -> None:
    """Write a trained root to `out`, and the sub-agents that were trained with it to `out/subagent`."""
    adapters = {"" if role == "root" else role: adapter for role, adapter in trained.items()}
    for role, adapter in trained.items():
        if weights := weights_digest((base := adapter.card.policy).model):
            require_same_base(adapter, base.model_copy(update={"weights": weights}), role)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise RootstillError(f"{out} exists already; name a new or empty folder")
    if dtype and not (merge and all(adapter.rank for adapter in adapters.values())):
        raise RootstillError("--dtype applies only to merging an adapter, with --merge")
    with staged(out.resolve()) as draft:
        for name, adapter in adapters.items():
            _write(adapter, draft / name, merge, dtype)
    for name, adapter in adapters.items():
        note(f"export: the {'model' if merge or not adapter.rank else 'adapter'} is in {out / name}")


def _write(adapter: Adapter, draft: Path, merge: bool, dtype: str | None) -> None:
    """Write an adapter, or with `merge` the whole model, with its tokenizer and a model card."""
    policy, whole = adapter.card.policy, merge or not adapter.rank
    draft.mkdir(parents=True)
    if merge and adapter.rank:
        _merged(adapter, dtype or adapter.card.dtype or "float32").save_pretrained(draft)
    else:
        for file in adapter.own_files():
            shutil.copyfile(file, draft / file.name)
    if adapter.rank:
        copy_small_files(policy.model, policy.revision, draft)
    if whole:
        keep_leftovers(RoleConfig(model=policy.model, revision=policy.revision), draft)
        Adapter(draft).probe_file.unlink(missing_ok=True)
    write_text(draft / "README.md", _model_card(adapter, whole))


@torch.no_grad()
def _merged(adapter: Adapter, dtype: str) -> Any:
    """Merge on the CPU. A small update can vanish in the rounding of bfloat16 weights, so its effect is checked."""
    role = RoleConfig(model=adapter.card.policy.model, revision=adapter.card.policy.revision).changed(dtype=dtype)
    model = load_model(role, torch.device("cpu"))
    if (probe := adapter.probe) is None:
        return PeftModel.from_pretrained(model, adapter.path).merge_and_unload(safe_merge=True)

    def logprobs(model: Any) -> Any:
        logits = model(input_ids=(ids := torch.tensor([probe.ids]))).logits[0, :-1]
        return logits.float().log_softmax(-1).gather(1, ids[0, 1:, None])[:, 0].tolist()

    base = logprobs(model)
    merged = PeftModel.from_pretrained(model, adapter.path).merge_and_unload(safe_merge=True)
    effect = compare_effect(probe, base, logprobs(merged))
    rounded_away = dtype != "float32" and effect.trained > 1e-3 and effect.found < effect.trained / 10
    if rounded_away or not effect.agrees:
        raise RootstillError(f"merged in {dtype}, the adapter {effect}; use --dtype float32, or leave out --merge")
    note(f"export: merged in {dtype}, the adapter {effect}")
    return merged


def _model_card(adapter: Adapter, whole: bool) -> str:
    """Describe the model. This names no room, since a deal's name may be confidential."""
    card, metrics, data = adapter.card, adapter.metrics, adapter.dataset and adapter.dataset.card
    policy, method, loop = card.policy, card.train.get("method", "lora"), "SFT" if card.dataset else "GRPO"
    head = {
        "library_name": "transformers" if whole else "peft",
        "pipeline_tag": "text-generation",
        "tags": ["rootstill", method],
    }
    facts = {
        "Base model": policy.model + (f" at {policy.revision}" if policy.revision else ""),
        "Data": data and f"{data.rows} rows with {data.trained_tokens:,} trained tokens, from {len(data.rooms)} rooms",
        "Teacher": data and data.teacher and f"{data.teacher.model} wrote that data",
        "Filter": data and f"{json.dumps(data.filter)}, judged by {data.judge}",
        "Training": f"{method}, {card.steps} steps of {loop} at a peak rate of {card.train['learning_rate']:g}",
        "Rank": None if method == "full" else card.train["lora_rank"],
        "Rows dropped as too long": card.dropped_rows,
        "Loss at the last step": metrics and f"{metrics['steps'][-1]['loss']:.3f}",
        "Validation loss": (checks := metrics.get("validation")) and f"{checks[-1]['loss']:.3f}",
    }
    is_reader = bool(data and data.role == "subagent")
    job = "reads documents for an RLM root" if is_reader else "reviews an M&A data room from a Python REPL"
    is_taught = any(ancestor.dataset and ancestor.dataset.card.teacher for ancestor in adapter.lineage())
    source = "a teacher's runs first" if is_taught else "its own runs"
    lora = f"--enable-lora --max-lora-rank {served_rank(card.train['lora_rank'])} --lora-modules root=FOLDER"
    loading = "`from_pretrained(FOLDER)` on" if whole else "`PeftModel.from_pretrained(base, FOLDER)`, with a base of"
    return "\n".join(
        [
            f"---\n{yaml.safe_dump(head | ({} if Path(policy.model).is_dir() else {'base_model': policy.model}))}---\n",
            f"# A distilled RLM {'sub-agent' if is_reader else 'root'}\n",
            f"It {job}, and was trained by Rootstill on {source}.",
            "It expects the prompt and REPL that it was sampled with, and may repeat text from those rooms.\n",
            *(f"- {name}: {value}" for name, value in facts.items() if value),
            f"\nLoad it with {loading} the class that `architectures` names in the base's config, or:\n",
            "    vllm serve FOLDER\n" if whole else f"    vllm serve BASE {lora}\n",
        ]
    )
