"""The stages of a run, wired together."""

import asyncio
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console

from rootstill.cli.run_rooms import is_configured, rooms_of
from rootstill.core.config import Config, JudgeConfig, RoleConfig
from rootstill.core.errors import RootstillError
from rootstill.core.files import write_json
from rootstill.core.progress import note
from rootstill.core.records import AdapterCard, DatasetCard, Rollout, Split
from rootstill.core.run_folder import RunFolder
from rootstill.engines.pool import EnginePool
from rootstill.engines.warm import gpu_freed
from rootstill.eval.arms import arms_of
from rootstill.grading.rules import checks_of
from rootstill.grading.stage import current_grades, grade
from rootstill.rooms.overlap import check_held_out, families
from rootstill.rooms.room import Room
from rootstill.rooms.store import Store
from rootstill.sampling.judging import grade_for_dataset
from rootstill.sampling.plan import Arm, plan, stored
from rootstill.sampling.stage import sample
from rootstill.sampling.status import record_judge
from rootstill.sft.stage import check_packages, train


class Pipeline:
    def __init__(
        self,
        config: Config,
        run: RunFolder,
        stages: set[str],
        rooms: Callable[[Split], list[Room]] | None = None,
        home: Path | None = None,
    ) -> None:
        """`rooms` stands in for those of the config. `home` is the run folder whose `serve` to use."""
        self._home = home or config.run_dir
        self._config, self._run, self._stages = config, run, stages
        self._rooms = rooms or functools.cache(functools.partial(rooms_of, config.rooms, run))
        self._error: RootstillError | None = None

    def run(self) -> None:
        config, run, stages = self._config, self._run, self._stages
        self.check_ahead()
        if stages & {"sample", "grade"}:
            asyncio.run(self._sample_and_grade())
        if "filter" in stages:
            from rootstill.filtering.stage import build_dataset  # pyarrow and scipy load only where they are needed.

            rollouts = self._sampled()
            grades = current_grades(run, config.judge, rollouts)
            build_dataset(config.filter, run, [each for each, _ in rollouts], grades, config.sampling.quota)
        if "train" in stages:
            if run.dataset.exists():
                self._check_unseen(run.dataset)
            train(
                config.train,
                config.root,
                run,
                config.filter,
                lambda: gpu_freed(config.model_copy(update={"run_dir": self._home})),
            )
        if stages & {"eval", "report"}:
            if run.adapter.exists():
                self._check_unseen(run.path / "datasets" / AdapterCard.load(run.adapter / "card.json").dataset)
            arms = arms_of(config, run)
            if "eval" in stages:
                asyncio.run(self._evaluate(arms))
            self._report(arms)
        if self._error:
            raise self._error

    def check_ahead(self) -> None:
        """Find now what would otherwise stop a later stage, after hours of sampling."""
        config, stages = self._config, self._stages
        if "eval" in stages:
            self._check_judge(config.eval_judge, self._rooms("eval"))
        if stages & {"sample", "grade"}:
            self._check_judge(config.judge, self._rooms("train"))
        if stages & {"rooms", "sample", "train", "eval"}:
            splits: tuple[Split, ...] = ("train", "eval")
            sides = [self._rooms(split) for split in splits if is_configured(config.rooms, split)]
            if len(sides) == 2:
                check_held_out(sides[0], sides[1])
        if "train" in stages:
            check_packages(config.train)
        if {"sample", "train"} <= stages and config.root.engine == "openai":
            raise RootstillError(
                "the openai engine yields no token ids to train on; set root.engine to vllm or transformers"
            )

    def _check_unseen(self, dataset: Path) -> None:
        """A dataset may be older than the config's rooms, so its own sources are checked too."""
        if is_configured(self._config.rooms, "eval"):
            sources = DatasetCard.load(dataset / "card.json").stores
            check_held_out(
                [], self._rooms("eval"), {name: Store(self._run.store / key) for name, key in sources.items()}
            )

    @staticmethod
    def _check_judge(judge: JudgeConfig, rooms: Sequence[Room]) -> None:
        for room in rooms if judge.kind == "rules" else ():
            checks_of(room)

    def _judges_ahead(self) -> list[RoleConfig]:
        wanted = {"grade": self._config.judge, "eval": self._config.eval_judge}
        return [judge for stage, judge in wanted.items() if stage in self._stages]

    async def _sample_and_grade(self) -> None:
        config, run, rooms = self._config, self._run, self._rooms("train")
        async with EnginePool(config, self._judges_ahead(), self._home) as pool:
            if "sample" in self._stages:
                arm = Arm("base", config.root.temperature)
                self._error = await sample(config, run, pool, plan(rooms, "train", [arm], config.sampling.per_room))
            if "grade" in self._stages:
                record_judge(config, run, rooms)
                await grade_for_dataset(config, run, pool, self._sampled(), filtering="filter" in self._stages)

    def _sampled(self) -> list[tuple[Rollout, Room]]:
        if not (rollouts := stored(self._run, self._rooms("train"), "train")):
            raise RootstillError(f"{self._run.path} has no rollouts of these training rooms; run `sample` first")
        return rollouts

    async def _evaluate(self, arms: Sequence[Arm]) -> None:
        config, run, rooms = self._config, self._run, self._rooms("eval")
        async with EnginePool(config, [config.eval_judge], self._home) as pool:
            self._error = (
                await sample(config, run, pool, plan(rooms, "eval", arms, config.eval.per_room)) or self._error
            )
            await grade(run, pool, config.eval_judge, self._evaluated(arms))

    def _evaluated(self, arms: Sequence[Arm]) -> list[tuple[Rollout, Room]]:
        return [
            pair for pair in stored(self._run, self._rooms("eval"), "eval") if any(arm.made(pair[0]) for arm in arms)
        ]

    def _report(self, arms: Sequence[Arm]) -> None:
        from rootstill.eval.report import build_report
        from rootstill.eval.table import report_table

        rollouts = self._evaluated(arms)
        grades = current_grades(self._run, self._config.eval_judge, rollouts)
        planned = {job.id for job in plan(self._rooms("eval"), "eval", arms, self._config.eval.per_room)}
        if missing := planned - {*grades, *(rollout.id for rollout, _ in rollouts if rollout.status == "error")}:
            raise RootstillError(
                f"{len(missing)} of {len(planned)} held-out rollouts have not been run, or graded by this judge; "
                "run `eval`, or give the overrides that it had"
            )
        family = {
            room.name: rooms[0].name for rooms in families(self._rooms("eval"), by_contract=False) for room in rooms
        }
        report = build_report(arms, [rollout for rollout, _ in rollouts], grades, family)
        write_json(self._run.report, report)
        console = Console()
        (console if console.is_terminal else Console(width=130)).print(report_table(report))
        note(f"report: {self._run.report}")
