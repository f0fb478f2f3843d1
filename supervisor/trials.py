"""The states of unsupervised episodes, and the interventions that are tried at them."""

import random
import statistics
from collections.abc import Mapping, Sequence

from rootstill.core.records import Record, Rollout, Stored
from rootstill.core.roles import SupervisorConfig, SupervisorTrainConfig
from rootstill.core.run_folder import RunFolder
from rootstill.harness.events import StateEvent, distinct_events, of_kind
from rootstill.harness.hook import Advice, Moment, Update
from rootstill.harness.journal import Journal
from rootstill.supervisor.prompts import Brief, Prompts
from rootstill.supervisor.watcher import UpdateKeys, actionable


class State(Record):
    """A point of a banked episode at which a supervisor could act, with the prompts of its two paths."""

    rollout: str
    key: str
    moment: Moment
    turns: int
    can_send_back: bool
    fast: str
    slow: str

    @property
    def id(self) -> str:
        """A unique name. `key` alone is not one, since two rollouts that did the same share it."""
        return f"{self.rollout} {self.key}"


class Banker:
    """A hook that says nothing, and journals what a supervisor would have been asked."""

    record = None

    def __init__(self, config: SupervisorConfig, prompts: Prompts, brief: Brief, journal: Journal) -> None:
        self._config, self._prompts, self._brief, self._journal = config, prompts, brief, journal
        self._keys = UpdateKeys()

    async def __call__(self, given: Update) -> None:
        update = actionable(given, self._config)
        if update and not self._journal.recall(StateEvent, key := self._keys.of(update)):
            fast, slow = self._prompts.ask(self._brief, update)
            moment, turns, can_send_back = update.moment, len(update.turns), update.returns is not None
            self._journal.record(
                StateEvent(key=key, moment=moment, turns=turns, can_send_back=can_send_back, fast=fast, slow=slow)
            )


def states_of(run: RunFolder, rollout: Rollout) -> list[State]:
    events = of_kind(distinct_events(run.journal(rollout.id)), StateEvent)
    return [State(rollout=rollout.id, **vars(event)) for event in events]


def pick_states(
    states: Sequence[str], odds: Mapping[str, float], config: SupervisorTrainConfig, rng: random.Random
) -> list[str]:
    """Choose among one room's state ids: by highest odds, but each time at random with chance `random_share`."""
    left = sorted(states, key=lambda name: (-odds[name], name))
    return [
        left.pop(rng.randrange(len(left)) if rng.random() < config.random_share else 0)
        for _ in range(min(config.states, len(left)))
    ]


class Intervention(Record):
    """One sampled reply of the slow path."""

    ids: tuple[int, ...]
    logprobs: tuple[float, ...]
    advice: Advice | None
    """What the reply advises, or None if it chose no action or could not be read."""
    reward: float | None = None
    """R_j: the mean over its continuations."""


class Trial(Record):
    """The interventions that were tried at one state, with their rewards."""

    room: str
    state: State
    prompt: tuple[int, ...]
    """The token ids of the slow path's prompt."""
    interventions: tuple[Intervention, ...]
    baseline: float | None = None
    """b: the mean reward with no intervention."""

    @property
    def stake(self) -> float:
        """How much an intervention changes here, for better or worse: mean(|R_j - b|)."""
        return statistics.fmean(abs(reward - (self.baseline or 0)) for reward in self.rewards)

    @property
    def rewards(self) -> list[float]:
        return [reply.reward for reply in self.interventions if reply.reward is not None]

    def scored(self, scores: Sequence[Sequence[float | None]]) -> "Trial | None":
        """Return a copy with its baseline and rewards, or None if nothing is left to compare.

        `scores` has a list for no intervention, then one for each. A fork with no score is left out, never given 0.
        """
        known = [[score for score in forks if score is not None] for forks in scores]
        baseline, *rewards = (statistics.fmean(forks) if forks else None for forks in known)
        pairs = zip(self.interventions, rewards, strict=True)
        kept = tuple(reply.model_copy(update={"reward": reward}) for reply, reward in pairs if reward is not None)
        return self.model_copy(update={"baseline": baseline, "interventions": kept}) if kept and known[0] else None


class Trials(Stored):
    """The trials of one round."""

    trials: tuple[Trial, ...]
    scored: bool = False
    forks: int = 0
    lost_forks: int = 0
    """The forks with an error, no score, or a replay that went another way."""
