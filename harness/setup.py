"""`Setup`: all that shapes an episode, resolved once from the config."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from rootstill.core.config import HarnessConfig
from rootstill.core.hashing import digest
from rootstill.core.inputs import Inputs, settings_of
from rootstill.core.manifest import Prompt
from rootstill.core.records import Supervised
from rootstill.core.roles import TrainedRole
from rootstill.core.user_functions import UserFunction
from rootstill.engines.identity import Actor
from rootstill.engines.pool import Model
from rootstill.harness import paste
from rootstill.harness.hook import Advice, Update
from rootstill.harness.journal import Journal
from rootstill.rooms.room import Room


class RecordedHook(Protocol):
    """One episode's hook, with a record of what it did for the rollout."""

    @property
    def record(self) -> Supervised | None: ...

    async def __call__(self, update: Update, /) -> Advice | None: ...


class Hooks(Protocol):
    """A model that watches every episode, through a hook that it makes for each."""

    @property
    def actor(self) -> Actor: ...

    @property
    def inputs(self) -> Inputs: ...

    def hook(self, model: Model, rollout_id: str, room: Room, seed: int, journal: Journal) -> RecordedHook: ...


@dataclass(frozen=True, eq=False)
class Setup:
    """A teacher, a greedy control, a distilled, hinted or supervised root, and no root are all values of this."""

    root: Actor
    subagent: Actor
    harness: HarnessConfig
    prompt: Prompt
    tools: tuple[UserFunction, ...] = ()
    seed: int = 0
    hooks: Hooks | None = None
    hint: str | None = None
    """If `prompt` has a hint: its advice, without any worked examples."""
    has_root: bool = True
    """Without one, an episode pastes the sub-agents' replies. See `without_root`."""

    def actor(self, role: TrainedRole) -> Actor:
        return self.root if role == "root" else self.subagent

    def with_actor(self, role: TrainedRole, actor: Actor) -> "Setup":
        return replace(self, root=actor) if role == "root" else replace(self, subagent=actor)

    def without_root(self) -> "Setup":
        """Return the same sub-agents and limits alone. They stand in for `root` too, so that no other model starts."""
        harness = HarnessConfig(**self.harness.model_dump(include=set(paste.SETTINGS)))
        return Setup(self.subagent, self.subagent, harness, [], seed=self.seed, has_root=False)

    @cached_property
    def inputs(self) -> Inputs:
        if not self.has_root:
            limits = settings_of(self.harness, "harness", paste.SETTINGS)
            return self.subagent.inputs("subagent") | limits | {"sampling.seed": self.seed, "paste": paste.VERSION}
        return {
            **self.root.inputs("root"),
            **self.subagent.inputs("subagent"),
            **settings_of(self.harness, "harness", exclude={"sandbox"}),
            "harness.prompt": f"the text with hash {digest(self.prompt)[:8]}",
            "harness.tools": [str(tool) for tool in self.tools],
            "sampling.seed": self.seed,
            "supervisor.mode": "none",
        } | (self.hooks.inputs if self.hooks else {})
