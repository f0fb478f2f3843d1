"""`Experiment`: a config resolved against its run, once for a command. The layers below get only what it resolves."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

from rootstill.core.config import Config
from rootstill.core.functions import FunctionRef
from rootstill.core.inputs import Inputs, content, key_of, why_stale
from rootstill.core.manifest import StoredArm
from rootstill.core.own_arms import Sections, own_arms
from rootstill.core.records import Split
from rootstill.core.roles import JudgeConfig, RoleConfig
from rootstill.core.run_folder import RunFolder
from rootstill.core.user_functions import UserFunction
from rootstill.engines.identity import Actor, resolve
from rootstill.filtering.rules import Filter
from rootstill.grading.function import BuiltInReward, FunctionJudge
from rootstill.grading.judge import Judge
from rootstill.grading.llm import LlmJudge
from rootstill.grading.rewards import BUILT_IN
from rootstill.grading.rules import RulesJudge
from rootstill.grading.stage import Grader
from rootstill.harness.prompts import prompt_of
from rootstill.harness.setup import Setup
from rootstill.harness.tools import check_names
from rootstill.rooms.room import Room
from rootstill.rooms.run_rooms import Rooms, RunRooms
from rootstill.sampling.author import Author
from rootstill.sampling.hint import Hint, load_hint
from rootstill.sampling.jobs import Arm

Value = TypeVar("Value")


class Experiment:
    """Each part is resolved when it is first needed, and then stays as it is. Close it with `contextlib.closing`."""

    def __init__(self, config: Config, run: RunFolder, quiet: bool = False, may_prepare: bool = True) -> None:
        """Without `may_prepare`, building rooms neither fetches CUAD nor calls the author."""
        self._may_prepare = may_prepare
        self.config, self.run = config.with_defaults(run.home.manifest().defaults), run
        need_rubrics = any(judge.kind != "function" for judge in (config.judge, *config.eval_judges))
        self.rooms: Rooms = RunRooms(
            config.rooms, config.selection.rooms, run, need_rubrics, quiet, self.author, may_prepare
        )
        self._resolved: dict[object, Any] = {}

    def close(self) -> None:
        for value in self._resolved.values():
            if isinstance(value, UserFunction):
                value.close()

    def below(self, kind: str, setup: Setup, label: str = "") -> Self:
        """Return the same experiment with its results in a run folder of their own, below this one's."""
        name = self.run.name_for(setup.inputs | {"kind": kind, "label": label}, label and f"{label}-")
        inner = copy.copy(self)
        inner.run = RunFolder(self.run.path / kind / name, self.run)
        return inner

    def _once(self, key: object, make: Callable[[], Value]) -> Value:
        if key not in self._resolved:
            self._resolved[key] = make()
        return self._resolved[key]  # type: ignore[no-any-return]

    def function(self, reference: FunctionRef, *parameters: str) -> UserFunction:
        """Load a function of the user's. One with no fixed `parameters` is a tool, whose edits cost rollouts."""
        run, limits = self.run.home, self.config.functions
        key = reference if isinstance(reference, str) else id(reference), parameters
        return self._once(key, lambda: UserFunction(reference, run, limits, *parameters, whole=bool(parameters)))

    @property
    def own_arms(self) -> dict[str, Sections]:
        has_supervisor = self.config.supervisor.adapter not in ("auto", None) or self.run.home.trained("supervisor")
        return own_arms(self.config, bool(has_supervisor and self.config.supervisor.adapter))

    def actor(self, key: str, role: RoleConfig) -> Actor:
        def beside() -> list[RoleConfig]:
            arms = (role for arm in self.own_arms.values() for role in (arm.root, arm.subagent, arm.supervisor) if role)
            return [*self.config.for_any_stage().roles.values(), *arms]

        return self._once(role, lambda: resolve(self.run.home, role, key, beside()))

    def author(self) -> Author:
        """Return the reader of `rooms.build.contracts`."""
        config = self.config
        folder = config.rooms.build and config.rooms.build.contracts
        assert folder
        return self._once(
            "author",
            lambda: Author(
                folder, self.actor("author", config.author), config.serving, self.run.home, self._may_prepare
            ),
        )

    def setup(self, sections: Sections) -> Setup:
        """Resolve a root, its sub-agents and its harness. Adapters and a supervisor are added to the result."""
        tools = tuple(self.function(tool) for tool in sections.harness.tools)
        check_names([tool.name for tool in tools])
        root, subagent = map(self.actor, sections.keys, (sections.root, sections.subagent))
        prompt = prompt_of(self.run.home, sections.harness, tools)
        return Setup(root, subagent, sections.harness, prompt, tools, self.config.sampling.seed)

    @cached_property
    def base(self) -> Setup:
        return self.setup(Sections(self.config.root, self.config.subagent, self.config.harness))

    @cached_property
    def hint(self) -> Hint | None:
        return load_hint(self.run.home, source) if (source := self.config.sampling.hint) else None

    def arm(
        self, name: str, split: Split, setup: Setup, round_: int = 0, inputs: Inputs | None = None, **facts: str | None
    ) -> Arm:
        """Name a setup. If the run has had an arm of this name and these inputs, this is that arm."""
        inputs = (setup.inputs if inputs is None else inputs) | ({"round": round_} if round_ else {})
        models = {"root": setup.root.role.model if setup.has_root else None, "subagent": setup.subagent.role.model}
        facts = models | {"adapter": setup.root.policy.adapter} | facts
        for key, stored in reversed(self.run.manifest().arms.items()):
            if (stored.split, stored.name) == (split, name) and not why_stale(stored.inputs, inputs):
                return Arm(name, split, setup, inputs, key, stored.salt, round_, facts)
        key = key_of(inputs | {"arm": name, "split": split})
        return Arm(name, split, setup, inputs, key, (key,), round_, facts)

    def record(self, arm: Arm) -> None:
        """Store an arm's inputs and prompt, before it has any rollout."""
        fields = {name: getattr(arm, name) for name in ("split", "name", "inputs", "salt", "facts")}
        with self.run.amending() as manifest:
            manifest.arms.pop(arm.id, None)
            manifest.arms[arm.id] = StoredArm(**fields, prompt=arm.setup.prompt, hint=arm.setup.hint)

    def judge(self, role: JudgeConfig, key: str = "judge") -> Judge:
        def make() -> Judge:
            if role.kind == "llm":
                return LlmJudge(role, self.actor(key, role), self.run)
            if role.kind == "rules":
                return RulesJudge(role)
            if isinstance(role.function, str) and role.function in BUILT_IN:
                return BuiltInReward(role)
            return FunctionJudge(role, self.function(role.function or "", "answer", "row"))

        return self._once((self.run.path, role), make)

    @property
    def grader(self) -> Grader:
        return Grader(self.run, self.judge(self.config.judge))

    @property
    def eval_graders(self) -> list[Grader]:
        judges = [
            self.judge(role, "eval.judge" if self.config.eval.judge else "judge") for role in self.config.eval_judges
        ]
        return [Grader(self.run, judge, further=number > 0) for number, judge in enumerate(judges)]

    @property
    def filter(self) -> Filter:
        rules = tuple(self.function(rule, "rollout") for rule in self.config.filter.functions)
        return Filter(self.config.filter, rules, self.config.sampling.quota)

    def judged(self, rooms: list[Room]) -> Inputs:
        """Return the inputs of whatever is learnt from the judge's scores on these rooms."""
        judge = self.grader.judge
        rubrics = content(sorted((room.digest, judge.rubric(room)) for room in rooms))
        return judge.inputs | {"rooms": content(sorted(room.digest for room in rooms)), "rubrics": rubrics}
