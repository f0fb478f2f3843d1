"""The setups under evaluation. They share rooms and seeds."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rootstill.core.config import HOW_TO_TRAIN, RL_IDENTITY, ArmConfig, Config
from rootstill.core.errors import RootstillError, first_problem
from rootstill.core.hashing import digest
from rootstill.core.progress import note
from rootstill.core.records import AdapterCard, Control, DatasetCard
from rootstill.core.run_folder import RunFolder
from rootstill.engines.adapters import open_adapter
from rootstill.engines.hub import resolve_revision
from rootstill.harness.prompts import prompt_of
from rootstill.rooms.room import Room
from rootstill.sampling.plan import Arm
from rootstill.sampling.settings import as_begun, rollout_settings

BUILT_IN = ("base", "base_greedy", "distilled", "unfiltered", "rl", "distilled_rl")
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
    if not (distilled or run.reinforced() or run.supervisor.exists()):
        note(f"eval: {run.path} has no adapter yet, so there is no distilled arm; run `train` to add it")
    groups = [Group(config, (*arms, *filter(None, [distilled])))]
    if config.eval.unfiltered and distilled:
        match = run.unfiltered.with_suffix(".json")
        if not match.exists() or Control.load(match) != run.control():
            raise RootstillError("eval.unfiltered needs a control for this adapter; run `train` with the same settings")
        groups.append(Group(config, (Arm("unfiltered", config.root.temperature, open_adapter(run.unfiltered)),)))
    for name, link in run.reinforced().items():
        groups.append(Group(config, (Arm(name, config.root.temperature, open_adapter(link)),)))
    for name, (wanted, own) in variants_of(as_begun(config, run, "eval")).items():
        if wanted.adapter == "distilled" and not distilled:
            continue
        adapter = open_adapter(wanted.adapter) if isinstance(wanted.adapter, Path) else None
        adapter = distilled_arm(own, run).adapter if wanted.adapter == "distilled" else adapter
        # An address may be all that tells two checkpoints apart.
        where = [each.get(key) for each in (wanted.root, wanted.subagent) for key in ("url", "served_name")]
        variant = digest(rollout_settings(own, prompt_of(own.harness)), own.root.revision, own.subagent.revision, where)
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
    every = {"root": arm.root, "subagent": arm.subagent, "harness": loop | arm.harness}
    for key, changes in (
        every | ({"supervisor": {"mode": "watch"} | arm.supervisor} if arm.supervisor else {})
    ).items():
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
            # A default must stay one: validated again, 60 would be 60.0 in the root's prompt.
            sections[key] = type(section).model_validate(section.model_dump(exclude_unset=True) | cleared | changes)
        except ValidationError as error:
            raise RootstillError(f"the arm {name}: {key}.{first_problem(error)}") from None
    if arm.adapter and sections["root"].engine == "openai":
        raise RootstillError(f"the arm {name}: the openai engine cannot load an adapter; use vllm or transformers")
    return config.model_copy(update=sections)


def check_other_adapters(config: Config, run: RunFolder, held_out: Sequence[Room]) -> None:
    """One that Rootstill trained has a card, and so do the rounds before it."""
    others = {name: (arm.adapter, own) for name, (arm, own) in variants_of(config).items()}
    for name, (folder, own) in (others | {name: (link, config) for name, link in run.reinforced().items()}).items():
        if not isinstance(folder, Path):
            continue
        if not (folder / "adapter_model.safetensors").exists():
            raise RootstillError(f"the arm {name}: {folder} holds no PEFT adapter; for whole weights, set root.model")
        while (folder / "card.json").exists():
            card = AdapterCard.load(folder / "card.json")
            if card.policy.model != own.root.model:
                raise RootstillError(f"the arm {name}: its adapter is for {card.policy.model}; set its root.model")
            if seen := [room.name for room in held_out if room.digest in card.rooms]:
                raise RootstillError(f"the arm {name}: its adapter was trained on the held-out room {seen[0]}")
            if not card.parent:
                break
            folder = folder.resolve().with_name(card.parent)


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
    for caveat in caveats(config, run):
        note(caveat)
    return Arm("distilled", config.root.temperature, open_adapter(run.adapter))


def caveats(config: Config, run: RunFolder) -> Iterator[str]:
    """How the trained roots are not those that this config would make."""
    for name, link in run.reinforced().items():
        card = AdapterCard.load(link / "card.json")
        if other := config.rl.differences({key: card.train[key] for key in RL_IDENTITY} | {"steps": card.steps}, "rl"):
            yield f"the arm {name} has had {other}, unlike this config"
    if not (lineage := run.lineage()):
        return
    for _, card in lineage:
        which, fix = (f"round {card.round + 1}", "`run`") if lineage[1:] else ("the adapter", "`train`")
        if other := config.train.differences(
            {key: card.train[key] for key in card.train.keys() - HOW_TO_TRAIN}, "train"
        ):
            yield f"{which} was trained with {other}, unlike this config; {fix} would make another"
        file = run.path / "datasets" / card.dataset / "card.json"
        if file.exists() and (other := config.filter.differences(DatasetCard.load(file).filter, "filter")):
            yield f"{which} was trained on a dataset made with {other}, unlike this config"
    if run.dataset.exists() and run.dataset.resolve().name not in [card.dataset for _, card in lineage]:
        yield "the adapter was trained on an earlier dataset; `train` would make another"
    if len(lineage) != config.rounds:
        yield f"the adapter is from round {len(lineage)}, and the config has {config.rounds}"
