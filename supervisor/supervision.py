"""From the config's `supervisor` section to what the sampler is handed."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rootstill.core.artefacts import Adapter
from rootstill.core.config import ONLINE_TRAINING
from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest
from rootstill.core.inputs import Inputs, Stale, settings_of, why_stale
from rootstill.core.records import Supervised
from rootstill.core.roles import SupervisorConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.identity import Actor
from rootstill.engines.pool import Model
from rootstill.harness.journal import Journal
from rootstill.harness.setup import Setup
from rootstill.rooms.room import Room
from rootstill.rooms.run_rooms import NoRooms
from rootstill.sampling.experiment import Experiment
from rootstill.supervisor.prompts import Prompts
from rootstill.supervisor.threshold import BankOdds, Episodes, rate_at, threshold_for
from rootstill.supervisor.watcher import SupervisorModel, Watcher, brief_of
from rootstill.training.on_policy import without_decoding


@dataclass(frozen=True, eq=False)
class Supervision:
    """A supervisor with its prompts, adapter and threshold resolved. It is a setup's `Hooks`."""

    role: SupervisorConfig
    actor: Actor
    prompts: Prompts
    threshold: float | None
    """The fast path's threshold, or None in a mode with no fast path."""

    @property
    def inputs(self) -> Inputs:
        own = {"supervisor.threshold": self.threshold, "supervisor.prompt": _prompt_input(self.prompts)}
        limits = settings_of(self.role, "supervisor", {"mode", "max_interventions", "max_returns"})
        return self.actor.inputs("supervisor") | limits | own

    def hook(self, model: Model, rollout_id: str, room: Room, seed: int, journal: Journal) -> Watcher:
        view = view_key(self.role, self.prompts)
        record = Supervised(mode=self.role.mode, policy=self.actor.policy, view=view, threshold=self.threshold)
        supervisor = SupervisorModel(model, self.actor.adapter)
        return Watcher(self.role, self.prompts, supervisor, record, brief_of(room), seed, journal)


def supervised(experiment: Experiment, setup: Setup, config: SupervisorConfig | None) -> Setup:
    """Return `setup` under this supervisor, if there is one."""
    if not (config and config.needs_model):
        return setup
    run, prompts = experiment.run.home, Prompts.of(config)
    if config.adapter == "auto" and not experiment.run.parent:
        require_current_supervisor(experiment)
    if (folder := adapter_folder(config, run)) and not Adapter(folder).weights_file.exists():
        raise RootstillError(f"supervisor.adapter: {folder} holds no PEFT adapter; name a run's `supervisor` folder")
    try:
        actor = experiment.actor("supervisor", config).adapted(
            Adapter(folder.resolve()) if folder else None, "supervisor"
        )
    except RootstillError as error:
        raise RootstillError(f"{error}" + ", or set supervisor.adapter=null" * bool(folder)) from None
    threshold = _threshold(config, prompts, folder, run) if config.mode == "watch" else None
    return replace(setup, hooks=Supervision(config, actor, prompts, threshold))


def adapter_folder(config: SupervisorConfig, run: RunFolder) -> Path | None:
    """Resolve `supervisor.adapter`, where `auto` means the run's trained supervisor if it has one."""
    trained = run.link("supervisor")
    return (trained if trained.exists() else None) if config.adapter == "auto" else config.adapter


def _prompt_input(prompts: Prompts) -> str:
    return f"the text and view_chars with hash {prompts.digest[:8]}"


def bank_inputs(experiment: Experiment) -> Inputs:
    """Return the inputs of the unsupervised episodes whose states a supervisor is trained on."""
    role = experiment.config.supervisor
    own = {"supervisor.prompt": _prompt_input(Prompts.of(role)), "supervisor.can_send_back": bool(role.max_returns)}
    return experiment.base.inputs | own


def training_inputs(experiment: Experiment) -> Inputs:
    """Return all that decides the supervisor's training, but for its number of rounds."""
    config, role = experiment.config, experiment.config.supervisor.changed(mode="watch")
    inputs = bank_inputs(experiment) | without_decoding(
        experiment.actor("supervisor", role).inputs("supervisor"), "supervisor"
    )
    inputs |= settings_of(config.train, "train", ONLINE_TRAINING)
    inputs |= settings_of(role.train, "supervisor.train", exclude={"rounds"})
    with contextlib.suppress(NoRooms):
        inputs |= experiment.judged(experiment.rooms["train"])
    return inputs


def require_current_supervisor(experiment: Experiment) -> None:
    adapter = experiment.run.home.trained("supervisor")
    if adapter and (reason := why_stale(adapter.card.inputs, training_inputs(experiment))):
        raise Stale(f"the trained supervisor is stale: {reason}; run `supervisor`, or set supervisor.adapter=null")


def view_key(config: SupervisorConfig, prompts: Prompts) -> str:
    """Hash the model's name and the prompt, since banked odds hold only for that pair."""
    return digest(config.model, prompts.digest)


def banked_odds(config: SupervisorConfig, prompts: Prompts, folder: Path | None, run: RunFolder) -> BankOdds | None:
    """Load this supervisor's odds on the bank, if any. The untrained model's are in version 0 of the training."""
    trained = run.trained("supervisor")
    folder = folder or (trained.path.with_name("0") if trained else None)
    odds = BankOdds.load(file) if folder and (file := folder / "odds.json").exists() else None
    return odds if odds and odds.view == view_key(config, prompts) else None


def _threshold(config: SupervisorConfig, prompts: Prompts, folder: Path | None, run: RunFolder) -> float:
    if config.threshold is not None:
        return config.threshold
    if odds := banked_odds(config, prompts, folder, run):
        return threshold_for(odds.episodes, config.rate, config.max_interventions)
    if folder or "rate" in config.model_fields_set:
        raise RootstillError(
            "no banked states have odds from this supervisor and prompt, so supervisor.rate gives no threshold; "
            "set supervisor.threshold, which `rootstill threshold` helps to pick"
        )
    return 0.5


def pick_threshold(config: SupervisorConfig, root_model: str, run: RunFolder, rate: float | None) -> dict[str, Any]:
    """Find the threshold that gives `rate` interventions in an episode, from the odds that the run has stored."""
    source, episodes = _stored_odds(config, root_model, run)
    if not any(episodes):
        raise RootstillError(
            f"{run.path} has no odds from this supervisor on this root; run `supervisor`, or `eval` with "
            "supervisor.mode=watch supervisor.threshold=1, which never intervenes"
        )
    cap = config.max_interventions
    threshold = threshold_for(episodes, config.rate if rate is None else rate, cap)
    expected_rate = rate_at(episodes, threshold, cap)
    return {"threshold": threshold, "rate": expected_rate, "episodes": len(episodes), "source": source}


def _stored_odds(config: SupervisorConfig, root_model: str, run: RunFolder) -> tuple[str, Episodes]:
    """Return the best stored odds, after their source: episodes where it could not intervene, or else the bank."""
    prompts, folder = Prompts.of(config), adapter_folder(config, run)
    wanted = view_key(config, prompts), folder and Adapter(folder).digest
    watched = [
        record
        for rollout in run.rollouts()
        if (record := rollout.supervised) and record.mode == "watch" and record.policy and not rollout.error
        if (record.view, record.policy.adapter) == wanted and rollout.policy.model == root_model
    ]
    if silent := [record.odds for record in watched if record.threshold == 1]:
        return "watched", silent
    if banked := banked_odds(config, prompts, folder, run):
        return "banked", banked.episodes
    return "supervised", [record.odds for record in watched]
