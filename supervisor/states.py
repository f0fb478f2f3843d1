"""Banking the states of unsupervised episodes, and picking some to train on."""

import random
from collections.abc import Mapping, Sequence

from rootstill.core.records import Record, Rollout
from rootstill.core.roles import CoachingConfig, SupervisorConfig
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.traits import events_of
from rootstill.harness.hook import Moment, Update
from rootstill.harness.journal import Journal
from rootstill.supervisor.prompts import Brief, Prompts
from rootstill.supervisor.watcher import Keys, allowed


class State(Record):
    rollout: str
    key: str
    moment: Moment
    turns: int
    can_send_back: bool
    fast: str
    slow: str

    @property
    def id(self) -> str:
        """Two rollouts that did the same have the same `key`."""
        return f"{self.rollout} {self.key}"


class Banker:
    """A hook that says nothing, and journals what a supervisor would have been asked."""

    record = None

    def __init__(self, config: SupervisorConfig, prompts: Prompts, brief: Brief, journal: Journal) -> None:
        self._config, self._prompts, self._brief, self._journal, self._keys = config, prompts, brief, journal, Keys()

    async def __call__(self, given: Update) -> None:
        if (update := allowed(given, self._config)) and not self._journal.recall(key := self._keys.of(update)):
            fast, slow = self._prompts.ask(self._brief, update)
            place = {"moment": update.moment, "turns": len(update.turns), "can_send_back": update.returns is not None}
            self._journal.record("state", key=key, **place, fast=fast, slow=slow)


def states_of(run: RunFolder, rollout: Rollout) -> list[State]:
    return [State(rollout=rollout.id, **each) for each in events_of(run, rollout) if each["event"] == "state"]


def pick(states: Sequence[str], odds: Mapping[str, float], config: CoachingConfig, rng: random.Random) -> list[str]:
    """Of one room's states, by id."""
    left = sorted(states, key=lambda each: (-odds[each], each))
    return [
        left.pop(rng.randrange(len(left)) if rng.random() < config.random_share else 0)
        for _ in range(min(config.states, len(left)))
    ]
