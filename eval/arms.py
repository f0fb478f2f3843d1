"""The setups under evaluation. They share rooms, seeds, prompt and sub-agents."""

from rootstill.core.config import HOW_TO_TRAIN, Config
from rootstill.core.errors import RootstillError
from rootstill.core.progress import note
from rootstill.core.records import AdapterCard
from rootstill.core.run_folder import RunFolder
from rootstill.engines.adapters import open_adapter
from rootstill.engines.hub import resolve_revision
from rootstill.sampling.plan import Arm


def arms_of(config: Config, run: RunFolder) -> list[Arm]:
    arms = [Arm("base", config.root.temperature)]
    if config.eval.base_greedy:
        arms.append(Arm("base_greedy", 0.0))
    if run.adapter.exists():
        return [*arms, distilled_arm(config, run)]
    note(f"eval: {run.path} has no adapter yet, so there is no distilled arm; run `train` to add it")
    return arms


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
    return Arm("distilled", config.root.temperature, open_adapter(run.adapter))
