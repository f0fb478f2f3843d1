"""The setups under evaluation. They share rooms, seeds, prompt and sub-agents."""

from collections.abc import Sequence

from rootstill.core.config import Config
from rootstill.core.errors import RootstillError
from rootstill.core.progress import note
from rootstill.core.records import AdapterCard
from rootstill.core.run_folder import RunFolder
from rootstill.engines.adapters import open_adapter
from rootstill.engines.hub import resolve_revision
from rootstill.rooms.room import Room
from rootstill.sampling.plan import Arm


def arms_of(config: Config, run: RunFolder, held_out: Sequence[Room]) -> list[Arm]:
    arms = [Arm("base", config.root.temperature)]
    if config.eval.base_greedy:
        arms.append(Arm("base_greedy", 0.0))
    if not run.adapter.exists():
        note(f"eval: {run.path} has no adapter yet, so there is no distilled arm; run `train` to add it")
        return arms
    card = AdapterCard.load(run.adapter / "card.json")
    if card.policy.model != config.root.model:
        raise RootstillError(f"the adapter is for {card.policy.model}, not {config.root.model}; restore root.model")
    if config.root.revision and resolve_revision(config.root.model, config.root.revision) != card.policy.revision:
        raise RootstillError(f"the adapter is for revision {card.policy.revision}; unset root.revision")
    if config.root.engine == "openai":
        raise RootstillError("the openai engine cannot load the adapter; set root.engine to vllm or transformers")
    if seen := [room.name for room in held_out if room.digest in card.rooms]:
        raise RootstillError(f"the adapter was trained on the held-out room {seen[0]}; take it out of rooms.eval")
    if other := config.train.differences(card.train, "train"):
        note(f"eval: the adapter was trained with {other}, unlike this config; `train` would make another")
    if run.dataset.exists() and run.dataset.resolve().name != card.dataset:
        note("eval: the adapter was trained on an earlier dataset; `train` would make another")
    return [*arms, Arm("distilled", config.root.temperature, open_adapter(run.adapter))]
