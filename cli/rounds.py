"""The stages that make a root: sample, grade, filter and train, once for each round."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from rootstill.core.config import Config
from rootstill.core.errors import RootstillError
from rootstill.core.progress import note
from rootstill.core.records import DatasetCard, Rollout, Split
from rootstill.core.roles import RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.engines.adapters import open_adapter
from rootstill.engines.pool import EnginePool
from rootstill.engines.warm import gpu_freed
from rootstill.filtering.rules import ACCEPTED
from rootstill.grading.stage import current_grades
from rootstill.rooms.room import Room
from rootstill.sampling.judging import grade_for_dataset
from rootstill.sampling.plan import Arm, plan, stored
from rootstill.sampling.stage import sample
from rootstill.sampling.status import record_judge
from rootstill.sft.stage import train, train_on
from rootstill.supervisor.supervision import supervision_of


class Rounds:
    def __init__(
        self,
        config: Config,
        run: RunFolder,
        stages: set[str],
        rooms: Callable[[Split], list[Room]],
        home: Path,
        check_unseen: Callable[[Path], None],
    ) -> None:
        self._config, self._run, self._stages, self._rooms, self._home = config, run, stages, rooms, home
        self._check_unseen = check_unseen
        self.error: RootstillError | None = None

    def run(self, roles_ahead: Sequence[RoleConfig]) -> None:
        """All stages together go through every round. Fewer work on the first round with no adapter, or the last."""
        config, run, stages = self._config, self._run, self._stages
        whole = {"sample", "grade", "filter", "train"} <= stages
        for number in range(config.rounds) if whole else [min(len(run.lineage()), config.rounds - 1)]:
            parent = run.lineage()[number - 1][0] if number else None
            arm = Arm(
                "distilled" if parent else "base",
                config.root.temperature,
                open_adapter(parent) if parent else None,
                round=number,
            )
            if config.rounds > 1 and stages & {"sample", "grade", "filter"}:
                note(f"round {number + 1} of {config.rounds}")
            if stages & {"sample", "grade"}:
                asyncio.run(self._sample_and_grade(arm, roles_ahead))
            if "filter" in stages:
                self._filter(arm, parent.name if parent else None)
            if "train" in stages:
                if run.dataset.exists():
                    self._check_unseen(run.dataset)
                train(
                    config.train, config.root, run, config.filter, lambda: gpu_freed(config, self._home), config.rounds
                )
        if "train" in stages and config.eval.unfiltered:
            self._train_control()

    async def _sample_and_grade(self, arm: Arm, roles_ahead: Sequence[RoleConfig]) -> None:
        config, run, rooms = self._config, self._run, self._rooms("train")
        async with EnginePool(config, roles_ahead, self._home) as pool:
            if "sample" in self._stages:
                jobs = plan(rooms, "train", [arm], config.sampling.per_room)
                self.error = await sample(config, run, pool, jobs, supervision_of(config.supervisor, run)) or self.error
            if "grade" in self._stages:
                record_judge(config, run, rooms)
                await grade_for_dataset(config, run, pool, self._sampled(arm), filtering="filter" in self._stages)

    def _sampled(self, arm: Arm) -> list[tuple[Rollout, Room]]:
        if not (rollouts := stored(self._run, self._rooms("train"), "train", [arm])):
            which = f" for round {arm.round + 1}" if arm.round else ""
            raise RootstillError(f"{self._run.path} has no rollouts of these training rooms{which}; run `sample` first")
        return rollouts

    def _filter(self, arm: Arm, parent: str | None) -> None:
        from rootstill.filtering.stage import build_dataset  # pyarrow loads only where it is needed.

        config, run, rollouts = self._config, self._run, self._sampled(arm)
        grades = current_grades(run, config.judge, rollouts)
        build_dataset(config.filter, run, [each for each, _ in rollouts], grades, config.sampling.quota, parent)

    def _train_control(self) -> None:
        """As many runs and steps as all rounds had together, from the base root, whose runs no filter has shaped."""
        from rootstill.filtering.stage import build_control

        config, run, cards = self._config, self._run, [card for _, card in self._run.lineage()]
        if len(cards) < config.rounds:
            return
        datasets = [DatasetCard.load(run.path / "datasets" / card.dataset / "card.json") for card in cards]
        count = sum(list(each.reasons.values()).count(ACCEPTED) for each in datasets)
        note(f"train: the control arm `unfiltered`, on {count} runs picked at random")
        rollouts = [each for each, _ in self._sampled(Arm("base", config.root.temperature))]
        dataset = build_control(
            config.filter, run, rollouts, count, config.train.seed, evenly=bool(config.sampling.quota)
        )
        self._check_unseen(dataset)
        alike = config.train.model_copy(update={"steps": sum(card.steps for card in cards), "machines": 1})
        run.point(run.unfiltered, train_on(alike, config.root, run, dataset, lambda: gpu_freed(config, self._home)))
        run.control().save(run.unfiltered.with_suffix(".json"))
