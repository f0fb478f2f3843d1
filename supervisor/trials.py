"""Trying interventions at a state, and what came of them."""

import statistics
from collections.abc import Sequence

from rootstill.core.records import Record, Stored
from rootstill.harness.hook import Advice
from rootstill.supervisor.states import State


class Intervention(Record):
    ids: tuple[int, ...]
    logprobs: tuple[float, ...]
    advice: Advice | None
    """None if it chose no action, or could not be read."""
    reward: float | None = None
    """R_j: the mean over its continuations."""


class Trial(Record):
    room: str
    state: State
    prompt: tuple[int, ...]
    """The slow path's."""
    interventions: tuple[Intervention, ...]
    baseline: float | None = None
    """b: the mean reward with no intervention."""

    @property
    def stake(self) -> float:
        """How much an intervention changes here, for better or worse."""
        baseline, rewards = self.baseline or 0, self.rewards
        return statistics.fmean(abs(each - baseline) for each in rewards)

    @property
    def rewards(self) -> list[float]:
        return [each.reward for each in self.interventions if each.reward is not None]

    def scored(self, scores: Sequence[Sequence[float | None]]) -> "Trial | None":
        """`scores` are by branch: those with no intervention, and then each intervention's.

        A fork with no score is left out, never given a zero. None if nothing is left to compare.
        """
        known = [[score for score in some if score is not None] for some in scores]
        baseline, *rewards = (statistics.fmean(some) if some else None for some in known)
        pairs = zip(self.interventions, rewards, strict=True)
        kept = tuple(each.model_copy(update={"reward": reward}) for each, reward in pairs if reward is not None)
        return self.model_copy(update={"baseline": baseline, "interventions": kept}) if kept and known[0] else None


class Trials(Stored):
    """Those of one round."""

    trials: tuple[Trial, ...]
    scored: bool = False
    forks: int = 0
    lost_forks: int = 0
    """Those with an error, no score, or a replay that went another way."""
