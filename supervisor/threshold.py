"""From the fast path's odds to a chance of intervening, and from a wanted rate to a threshold."""

import math
from collections.abc import Sequence

from rootstill.core.records import Stored

Episodes = Sequence[Sequence[float]]
"""For each episode, z at each of its updates."""
WIDEST = 30.0
"""A logit beyond this would round to a threshold of 1."""


class BankOdds(Stored):
    """One version's z at every banked state."""

    view: str
    """A hash of the model's name and the prompt."""
    states: dict[str, dict[str, float]]
    """By rollout id, and by the state's key."""

    @property
    def episodes(self) -> Episodes:
        return [list(each.values()) for each in self.states.values()]


def _sigmoid(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2 if x > 0 else math.exp(x) / (1 + math.exp(x))


def chance(z: float, threshold: float) -> float:
    """The sigmoid of z less the threshold's logit."""
    return _sigmoid(z - math.log(threshold / (1 - threshold))) if 0 < threshold < 1 else 1.0 - threshold


def rate_at(episodes: Episodes, threshold: float, cap: int) -> float:
    """The expected interventions in an episode, if the slow path always spoke and changed nothing that follows."""
    total = 0.0
    for odds in episodes:
        below = [1.0] + [0.0] * (min(cap, len(odds)) - 1)  # The chance of each count so far, under the cap.
        for now in (chance(z, threshold) for z in odds):
            total += now * sum(below)
            below = [stays * (1 - now) + rises * now for stays, rises in zip(below, [0.0, *below], strict=False)]
    return total / len(episodes)


def threshold_for(episodes: Episodes, rate: float, cap: int) -> float:
    """0 if even that gives less than `rate`."""
    if rate_at(episodes, 0, cap) <= rate:
        return 0.0
    low, high = -WIDEST, WIDEST
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if rate_at(episodes, _sigmoid(middle), cap) > rate else (low, middle)
    return _sigmoid(high)
