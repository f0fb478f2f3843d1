"""The stages of a run, wired together."""

import asyncio
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from rootstill.cli.comparison import Comparison
from rootstill.cli.rounds import Rounds
from rootstill.cli.run_rooms import is_configured, rooms_of
from rootstill.core.config import Config
from rootstill.core.errors import RootstillError
from rootstill.core.progress import note
from rootstill.core.records import DatasetCard, Split
from rootstill.core.roles import JudgeConfig, RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.eval.arms import check_other_adapters, variants_of
from rootstill.eval.imported import read_memos
from rootstill.grading.rules import checks_of
from rootstill.rooms.overlap import check_held_out
from rootstill.rooms.room import Room
from rootstill.rooms.store import Store
from rootstill.sft.stage import check_packages
from rootstill.supervisor.arms import check_arms, with_arms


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

    def run(self) -> None:
        config, run, stages = self._config, self._run, self._stages
        self.check_ahead()
        rounds = Rounds(config, run, stages, self._rooms, self._home, self._check_unseen)
        rounds.run(self._roles_ahead())
        error = rounds.error
        if "rl" in stages:
            from rootstill.rl.stage import reinforce

            if config.supervisor.mode != "none":
                note("rl: its rollouts have no supervisor, since it trains the root's own policy")
            reinforce(config.supervised("none"), run, self._rooms("train"), self._home)
        if "supervisor" in stages:
            from rootstill.supervisor.stage import coach

            coach(config, run, self._rooms("train"), self._home)
        if stages & {"eval", "report"}:
            for _, card in run.lineage():
                self._check_unseen(run.path / "datasets" / card.dataset)
            comparison = Comparison(config, run, self._rooms("eval"), self._home)
            if "eval" in stages:
                error = asyncio.run(comparison.evaluate()) or error
            comparison.report()
        if error:
            raise error

    def check_ahead(self) -> None:
        """Find now what would otherwise stop a later stage, after hours of sampling."""
        config, stages = self._config, self._stages
        if "eval" in stages:
            self._check_judge(config.eval_judge, self._rooms("eval"))
            check_other_adapters(config, self._run, self._rooms("eval"))
            if "supervisor" not in stages:
                check_arms(config, self._run, self._rooms("eval"))
            for name, arm in config.eval.arms.items():
                if arm.memos:
                    read_memos(name, arm.memos, self._rooms("eval"))
        if stages & {"sample", "grade", "rl", "supervisor"}:
            self._check_judge(config.judge, self._rooms("train"))
        if stages & {"rooms", "sample", "train", "rl", "supervisor", "eval"}:
            splits: tuple[Split, ...] = ("train", "eval")
            sides = [self._rooms(split) for split in splits if is_configured(config.rooms, split)]
            if len(sides) == 2:
                check_held_out(sides[0], sides[1])
        variants_of(config)
        if stages & {"train", "rl", "supervisor"}:
            check_packages(config.train)
        wasted = config.supervisor.mode != "none" and not config.filter.supervised
        if wasted and "sample" in stages and ("filter" in stages or config.sampling.quota):
            raise RootstillError(
                "the filter leaves supervised runs out, since they are not the root's own policy; "
                "set supervisor.mode=none, or filter.supervised=true"
            )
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

    def _roles_ahead(self) -> list[RoleConfig]:
        wanted = {"grade": self._config.judge, "eval": self._config.eval_judge}
        others = [
            each for _, each in variants_of(with_arms(self._config, self._run)).values() if "eval" in self._stages
        ]
        roles = [role for each in others for role in (each.root, each.subagent, each.supervisor)]
        return [*(judge for stage, judge in wanted.items() if stage in self._stages), *dict.fromkeys(roles)]
