"""Each arm's metrics, and its gains over `base`."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rootstill.core.records import Grade, Rollout
from rootstill.eval.statistics import Estimate, Floats, estimate, mean, pearson
from rootstill.sampling.plan import Arm

FORMAT = 1
Values = dict[tuple[str, int], float]
"""A measure of each rollout that has it, by room and index."""


def build_report(
    arms: Sequence[Arm], rollouts: Sequence[Rollout], grades: Mapping[str, Grade], family: Mapping[str, str]
) -> dict[str, Any]:
    """Every room weighs the same. A gain uses only the rooms and seeds that both arms have.

    Tasks that share documents have one `family`, by room name, and count as one room.
    """
    by_arm = {arm.name: [rollout for rollout in rollouts if arm.made(rollout)] for arm in arms}
    measures: dict[str, Callable[[Rollout], float | None]] = {
        "score": lambda rollout: grades[rollout.id].score if rollout.id in grades else None,
        "coverage": lambda rollout: rollout.coverage,
        "doc_coverage": lambda rollout: rollout.doc_coverage,
        "subagent_calls": lambda rollout: rollout.subagent_calls,
    }
    values = {
        arm: {name: _values(found, measure) for name, measure in measures.items()} for arm, found in by_arm.items()
    }
    sizes = {rollout.room: rollout.room_tokens for rollout in rollouts}

    def metrics(*compared: str) -> dict[str, Estimate]:
        """Of one arm, or of the first less the second."""

        def difference(results: list[Floats]) -> Floats:
            return np.asarray(results[0] - sum(results[1:]))

        found = {}
        for name in measures:
            _, *columns = _by_room([values[arm][name] for arm in compared], sizes, family)
            found[name] = estimate(lambda *each: difference([mean(column) for column in each]), *columns)
        found["delegation_size_r"] = estimate(
            lambda size, *each: difference([pearson(size, calls) for calls in each]),
            *_by_room([values[arm]["subagent_calls"] for arm in compared], sizes, family),
        )
        return found

    return {
        "format": FORMAT,
        "judge": next((grade.judge for grade in grades.values()), None),
        "arms": {arm: metrics(arm) for arm in by_arm},
        "gains": {arm: metrics(arm, "base") for arm in by_arm if arm != "base"},
        "counts": {
            arm: {
                "rooms": len({family[rollout.room] for rollout in found}),
                "rollouts": len(found),
                "errors": len(found) - len(values[arm]["coverage"]),
                "ungraded": len(values[arm]["coverage"]) - len(values[arm]["score"]),
            }
            for arm, found in by_arm.items()
        },
    }


def _values(rollouts: Sequence[Rollout], measure: Callable[[Rollout], float | None]) -> Values:
    played = (rollout for rollout in rollouts if rollout.status != "error")
    return {(each.room, each.index): value for each in played if (value := measure(each)) is not None}


def _by_room(arms: list[Values], sizes: Mapping[str, int], family: Mapping[str, str]) -> list[Floats]:
    """The rooms' sizes, then each arm's mean per room over the rollouts that every arm has."""
    shared = defaultdict(list)
    for key in sorted(set(arms[0]).intersection(*arms[1:])):
        shared[family[key[0]]].append(key)
    means = [[np.mean([arm[key] for key in keys]) for keys in shared.values()] for arm in arms]
    return [
        np.array(column, dtype=float)
        for column in ([np.mean([sizes[room] for room, _ in keys]) for keys in shared.values()], *means)
    ]
