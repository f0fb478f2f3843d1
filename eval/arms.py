"""The setups under evaluation. They share rooms and seeds."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rootstill.core.config import HOW_TO_TRAIN, ArmConfig, Config
from rootstill.core.errors import RootstillError, first_problem
from rootstill.core.hashing import digest
from rootstill.core.progress import note
from rootstill.core.records import AdapterCard
from rootstill.core.run_folder import RunFolder
from rootstill.engines.adapters import open_adapter
from rootstill.engines.hub import resolve_revision
from rootstill.engines.types import Adapter
from rootstill.harness.prompts import prompt_of
from rootstill.sampling.plan import Arm
from rootstill.sampling.settings import rollout_settings

BUILT_IN = ("base", "base_greedy", "distilled", "unfiltered")
TOOL_LOOP = {"max_turns": 200, "max_handovers": 0, "prompt": "default", "depth": 1}
"""As in LAB."""


@dataclasses.dataclass(frozen=True)
class Group:
    """Arms that run together, on one set of servers."""

    config: Config
    arms: tuple[Arm, ...]


def groups_of(config: Config, run: RunFolder) -> list[Group]:
    """Every arm that is run, as opposed to imported."""
    arms = [Arm("base", config.root.temperature), *[Arm("base_greedy", 0.0)] * config.eval.base_greedy]
    distilled = distilled_arm(config, run) if run.adapter.exists() else None
    if not distilled:
        note(f"eval: {run.path} has no adapter yet, so there is no distilled arm; run `train` to add it")
    groups = [Group(config, (*arms, *filter(None, [distilled])))]
    if config.eval.unfiltered and distilled:
        if not run.unfiltered.exists():
            raise RootstillError("eval.unfiltered needs its own adapter; run `train` with the same settings")
        groups.append(Group(config, (Arm("unfiltered", config.root.temperature, open_adapter(run.unfiltered)),)))
    for name, (wanted, own) in variants_of(config).items():
        if wanted.adapter == "distilled" and not distilled:
            continue
        adapter = distilled_arm(own, run).adapter if wanted.adapter == "distilled" else _outside(name, wanted.adapter)
        variant = digest(rollout_settings(own, prompt_of(own.harness)), own.root.revision, own.subagent.revision)
        groups.append(Group(own, (Arm(name, own.root.temperature, adapter, variant),)))
    return groups


def variants_of(config: Config) -> dict[str, tuple[ArmConfig, Config]]:
    """The config's further arms, each with the run's config as it changes it."""
    grid, wanted = config.eval.grid, dict(config.eval.arms)
    if grid.roots or grid.subagents:
        sides = ((grid.roots or {"": {}}).items(), (grid.subagents or {"": {}}).items())
        for (root, first), (reader, second) in itertools.product(*sides):
            if (name := "+".join(filter(None, [root, reader]))) in wanted:
                raise RootstillError(f"eval.grid and eval.arms both have an arm {name}; rename one")
            wanted[name] = ArmConfig(root=first, subagent=second)
    if taken := wanted.keys() & set(BUILT_IN):
        raise RootstillError(f"{min(taken)} is the name of a built-in arm; give yours another")
    return {name: (arm, _changed(config, name, arm)) for name, arm in wanted.items() if not arm.memos}


def _changed(config: Config, name: str, arm: ArmConfig) -> Config:
    loop = TOOL_LOOP if arm.harness.get("kind") == "tools" else {}
    sections: dict[str, Any] = {}
    for key, changes in {"root": arm.root, "subagent": arm.subagent, "harness": loop | arm.harness}.items():
        before = (section := getattr(config, key)).model_dump()
        # What belongs to one model or server does not pass to another, least of all a key.
        stale = {
            "model": ("revision", "served_name", "price"),
            "engine": ("url", "api_key_env"),
            "url": ("api_key_env",),
        }
        cleared = {
            each: None
            for cause in stale
            if changes.get(cause, ...) not in (..., before.get(cause))
            for each in stale[cause]
        }
        try:
            sections[key] = type(section).model_validate(before | cleared | changes)
        except ValidationError as error:
            raise RootstillError(f"the arm {name}: {key}.{first_problem(error)}") from None
    if arm.adapter and sections["root"].engine == "openai":
        raise RootstillError(f"the arm {name}: the openai engine cannot load an adapter; use vllm or transformers")
    return config.model_copy(update=sections)


def _outside(name: str, path: Any) -> Adapter | None:
    if path and not Path(path, "adapter_model.safetensors").exists():
        raise RootstillError(f"the arm {name}: {path} holds no PEFT adapter; for whole weights, set its root.model")
    return open_adapter(Path(path)) if path else None


def distilled_arm(config: Config, run: RunFolder) -> Arm:
    if not run.adapter.exists():
        raise RootstillError(f"{run.path} has no adapter; run `train` first")
    card = AdapterCard.load(run.adapter / "card.json")
    if card.policy.model != config.root.model:
        raise RootstillError(f"the adapter is for {card.policy.model}, not {config.root.model}; restore root.model")
    if config.root.revision and resolve_revision(config.root.model, config.root.revision) != card.policy.revision:
        raise RootstillError(f"the adapter is for revision {card.policy.revision}; unset root.revision")
    if config.root.engine == "openai":
        raise RootstillError("the openai engine cannot load the adapter; set root.engine to vllm or transformers")
    if other := config.train.differences(
        {key: each for key, each in card.train.items() if key not in HOW_TO_TRAIN}, "train"
    ):
        note(f"the adapter was trained with {other}, unlike this config; `train` would make another")
    if run.dataset.exists() and run.dataset.resolve().name != card.dataset:
        note("the adapter was trained on an earlier dataset; `train` would make another")
    if card.round + 1 != config.rounds:
        note(f"the adapter is from round {card.round + 1}, and the config has {config.rounds}")
    return Arm("distilled", config.root.temperature, open_adapter(run.adapter))
