"""Gives the datasets and adapters of format 1 their inputs. What they did not record is taken from the config."""

import contextlib
import hashlib
import itertools
import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from rootstill.core.artefacts import Adapter, Dataset
from rootstill.core.config import HOW_TO_TRAIN, FilterConfig, TrainConfig
from rootstill.core.functions import spelled
from rootstill.core.hashing import digest
from rootstill.core.inputs import Inputs, Stale, content, key_of, settings_of, why_stale
from rootstill.core.manifest import StoredArm
from rootstill.core.records import Control
from rootstill.core.roles import TRAINED_ROLES
from rootstill.filtering.dataset import as_hashed
from rootstill.grading.judge import FreeJudge
from rootstill.migration.arms import recorded
from rootstill.migration.records import RL_ARMS, Json
from rootstill.pipeline.distilling import Adapters, Training, control_inputs, rounds
from rootstill.pipeline.rounds import Round
from rootstill.rl.versions import rl_inputs
from rootstill.sampling.experiment import Experiment
from rootstill.sft.stage import training_inputs
from rootstill.supervisor import supervision
from rootstill.supervisor.prompts import Prompts
from rootstill.supervisor.threshold import BankOdds

OTHER = "#other"
"""Stands for an input that is known only to have been another than today's."""


def _judge_then(experiment: Experiment, rollouts: Collection[str]) -> Inputs:
    """Return the inputs of the judge that graded these rollouts, or none if it is today's."""
    judge = experiment.grader.judge
    for grade in filter(None, map(experiment.run.grade, rollouts)):
        if grade.judge != judge.name if isinstance(judge, FreeJudge) else why_stale(grade.inputs, judge.inputs):
            return {key: value for key, value in grade.inputs.items() if key.startswith("judge")} or {"judge": OTHER}
    return {}


def convert_dataset(experiment: Experiment, dataset: Dataset, arms: dict[str, StoredArm], pins: Json) -> None:
    run, card, tokens, scores = experiment.run, dataset.card, hashlib.sha256(), {}
    if json.loads((dataset.path / "card.json").read_bytes())["format"] > 1:
        return
    for row in (row for batch in pq.ParquetFile(dataset.rows_file).iter_batches(64) for row in batch.to_pylist()):
        tokens.update(as_hashed(row))
        scores[row["rollout"]] = row.get("score")
    card = card.model_copy(update={"digest": tokens.hexdigest()[:24]})
    if card.judge != "none" and (sources := list(filter(None, map(run.rollout, card.sources)))):
        if card.role == "subagent":  # Its card listed only the rollouts whose replies could be used.
            others = (it for it in run.rollouts("train") if it.arm_id == sources[0].arm_id and (it.branch or it.error))
            card = card.model_copy(update={"sources": (*card.sources, *(it.id for it in others))})
        inputs = Round(experiment).dataset_inputs(card.role, list(card.sources)) | arms[sources[0].arm_id].inputs
        inputs |= settings_of(FilterConfig(**card.filter), "filter", exclude={"functions", "merge"})
        inputs |= {f"student.{key}": value for key, value in recorded(experiment, pins.get("student", {})).items()}
        inputs |= run.sources_of(card) | _judge_then(experiment, card.sources) | {"sampling.quota": card.quota}
        inputs["labels"] = content({name: label.decision for name, label in card.labels.items()})
        if not card.quota:
            inputs["sampling.per_room"] = max(inputs["sampling.per_room"], *(it.index + 1 for it in sources))
        rules, dropped = experiment.config.filter, {it for it, label in card.labels.items() if label.decision == "drop"}
        now = ((score, run.grade(name)) for name, score in scores.items() if card.role == "root" and score is not None)
        changed = {
            "filter.functions": card.filter.get("functions", []) != list(map(spelled, rules.functions)),
            "filter.merge": card.filter.get("merge", []) != list(map(str, rules.merge)),
            "rollouts": (dataset.path / "withdrawn").exists(),
            "grades": any(grade and grade.bounds[0] != score for score, grade in now),
            "labels": any(parent in dropped and name in scores for name, parent in card.branches.items()),
        }
        card = card.model_copy(update={"inputs": inputs | {name: OTHER for name in changed if changed[name]}})
    dataset.save_card(card)


def _with_inputs(adapter: Adapter, inputs: Inputs, role: str, **fields: object) -> None:
    weights = inputs[f"{role}.model"].partition("a folder with the weights ")[2] or None
    policy = adapter.card.policy.model_copy(update={"weights": weights})
    adapter.save_card(adapter.card.model_copy(update={"inputs": inputs, "policy": policy, **fields}))


def convert_fine_tunes(experiment: Experiment, names: dict[str, str]) -> None:
    """Find each fine-tune, finished or not, by the formula that named its folder."""
    config, folder = experiment.config, experiment.run.path.resolve() / "adapters"
    cards = [Adapter(file.parent).card for file in folder.glob("*/card.json")]
    tried = [TrainConfig(**{key: it for key, it in card.train.items() if key not in HOW_TO_TRAIN}) for card in cards]
    counts = {config.selection.checkpoints, *range(1, 2 + len(list(folder.glob("*-step*"))))}
    for dataset, settings, count in itertools.product(
        experiment.run.datasets(), {*tried, *config.trials.values()}, counts
    ):
        role, parent = dataset.card.role, dataset.card.parent
        actor = replace(experiment.base.actor(role), adapter=Adapter(folder / parent) if parent else None)
        own = settings.model_dump(exclude=HOW_TO_TRAIN, exclude_defaults=True)
        if (folder / (name := digest(dataset.path.name, own, actor.role.dtype, *[count] * (count > 1)))).exists():
            inputs, sampled = training_inputs(settings, actor, dataset, count), dataset.card.inputs
            for key in (f"{role}.model", f"{role}.revision"):
                inputs[key] = sampled.get(f"student.{key}" if dataset.card.teacher else key, inputs[key])
            names[key_of(inputs)] = name
            for file in folder.glob(f"{name}*/card.json"):
                _with_inputs(Adapter(file.parent), inputs, role)


def _convert_online(
    experiment: Experiment, cards: list[Path], inputs: Inputs, role: str, section: str, rollouts: str, **fields: object
) -> Inputs:
    """Complete the inputs of RL or the supervisor's training from its cards, and write them there."""
    sampled = experiment.run.rollouts(f"train-{rollouts}-")
    inputs = inputs | _judge_then(experiment, [rollout.id for rollout in sampled])
    for adapter in (Adapter(file.parent) for file in cards):
        for key, value in adapter.card.train.items():
            inputs[f"{section}.{key}" if f"{section}.{key}" in inputs else f"train.{key}"] = value
        rooms = {room.digest for room in experiment.rooms["train"]} if "rooms" in inputs else set()
        if not rooms <= adapter.card.rooms.keys():
            inputs["rooms"] = OTHER
        stores = {it.room: it.store for it in sampled if it.room_digest in adapter.card.rooms}
        _with_inputs(adapter, inputs, role, stores=stores, **fields)
    return inputs


def convert_rl(experiment: Experiment, arms: dict[str, StoredArm], pins: Json, names: dict[str, str]) -> None:
    run = experiment.run
    for arm in (arm for arm in arms.values() if arm.split == "train" and arm.name in RL_ARMS):
        cards = sorted(run.path.resolve().glob(f"grpo/{arm.salt[1]}/versions/*/card.json"))
        start = run.trained("distilled") if arm.name == "distilled_rl" else None
        parent = Adapter(cards[0].parent).card.parent if cards else start and start.path.name
        if start and not parent:  # The first release did not record it, so it is known only if there was no other.
            current = {it and it.path.name for it in (*run.lineage(), run.trained("unfiltered"))}
            parent = start.path.name if {it.name for it in run.path.glob("adapters/*")} <= current else None
        # RL lost its hand-overs by mistake, so its pin says nothing of the config's.
        pin = {"harness.max_handovers": experiment.config.harness.max_handovers} | pins.get(str(arm.salt[1]), {})
        inputs = rl_inputs(experiment, start) | recorded(experiment, pin)
        inputs |= {"parent": OTHER} if start and parent != start.path.name else {}
        arm.inputs = _convert_online(experiment, cards, inputs, "root", "rl", arm.name, parent=parent)
        names[key_of({key: arm.inputs[key] for key in rl_inputs(experiment, start)})] = str(arm.salt[1])


def convert_supervisors(experiment: Experiment, arms: dict[str, StoredArm], pins: Json, names: dict[str, str]) -> None:
    run, role = experiment.run, experiment.config.supervisor
    banks = [arm.inputs for arm in arms.values() if arm.name == "bank"]
    for folder in sorted(
        run.path.resolve().glob("supervisors/*"), key=lambda it: it == run.link("supervisor").resolve().parent
    ):
        inputs = supervision.training_inputs(experiment) | recorded(experiment, pins.get(folder.name, {}))
        inputs |= {
            key: value for key, value in (banks[-1] if banks else {}).items() if not key.startswith("supervisor.")
        }
        if (odds := BankOdds.load_if_whole(folder / "0" / "odds.json")) and odds.view != supervision.view_key(
            role, Prompts.of(role)
        ):
            inputs["supervisor.prompt"] = OTHER
        inputs = _convert_online(
            experiment, sorted(folder.glob("*/card.json")), inputs, "supervisor", "supervisor.train", "bank"
        )
        names[key_of({key: inputs[key] for key in supervision.training_inputs(experiment)})] = folder.name


def convert_choices(experiment: Experiment) -> None:
    """Keep each choice among checkpoints, and each control, that is about today's adapters."""
    run = experiment.run
    for role in TRAINED_ROLES:
        file, distilled = run.link("unfiltered", role).with_suffix(".json"), run.trained("distilled", role)
        if distilled and file.exists() and json.loads(file.read_bytes()).get("distilled") == distilled.path.name:
            Control(inputs=control_inputs(distilled)).save(file)
    with contextlib.suppress(Stale):
        for round_ in rounds(experiment) if experiment.config.selection.rooms else ():
            chosen: Adapters = {}
            for role in experiment.config.train.roles:
                candidates = (training := Training(round_, role, dict(chosen))).candidates()
                for adapter in (adapter for adapter in run.lineage(role) if adapter in candidates.values()):
                    if (choice := adapter.choice) and choice.scores.keys() == candidates.keys():
                        choice.model_copy(update={"inputs": training.choice_inputs(candidates)}).save(
                            adapter.choice_file
                        )
                chosen[role] = training.result()
