"""How each round fared, and whether another is worth sampling."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from rootstill.core.records import DatasetCard, RoundFigures
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.rules import ACCEPTED, UNGRADED, UNJUDGED, Filter

UNDECIDED = ("error", UNGRADED, UNJUDGED)
"""The reasons that say nothing yet of a rollout's worth."""


def measure_round(runs: Sequence[Candidate], filter_: Filter) -> RoundFigures:
    """Measure a round's rollouts by the rules that ask whether one is good enough, and not by those that choose."""
    rules = replace(filter_, config=filter_.config.without_caps().changed(near_duplicates=None))
    reasons = rules.decide(runs)

    def acceptance(hinted: bool) -> float | None:
        """Average over rooms, since a quota samples the hard ones most. A room counts until it has its quota."""
        by_room: dict[str, list[bool]] = defaultdict(list)
        for it in sorted(runs, key=lambda it: it.rollout.index):
            if it.rollout.hinted == hinted and not it.rollout.branch and reasons[it.id] not in UNDECIDED:
                marks = by_room[it.rollout.room]
                marks += [reasons[it.id] == ACCEPTED] * (sum(marks) != filter_.quota)
        return round(fmean(map(fmean, by_room.values())), 9) if by_room else None

    accepted = [it.rollout for it in runs if reasons[it.id] == ACCEPTED]
    return RoundFigures(
        rollouts=sum(not it.rollout.branch for it in runs),
        hinted_rollouts=sum(it.rollout.hinted and not it.rollout.branch for it in runs),
        undecided=sum(reason in UNDECIDED for reason in reasons.values()),
        acceptance=acceptance(hinted=False),
        hinted_acceptance=acceptance(hinted=True),
        rooms=len({it.rollout.room for it in runs}),
        rooms_solved=len({rollout.room for rollout in accepted}),
        rooms_solved_unhinted=len({rollout.room for rollout in accepted if not rollout.hinted}),
    )


def has_stalled(before: DatasetCard, now: DatasetCard) -> bool:
    """Return whether neither figure rose. A teacher's round is no measure of the root, and a fault decides nothing."""
    was, figures = before.figures, now.figures
    if not (was and figures) or before.teacher or was.undecided or figures.undecided:
        return False
    return (figures.acceptance or 0) <= (was.acceptance or 0) and figures.rooms_solved <= was.rooms_solved


def figures_by_round(cards: Sequence[DatasetCard]) -> list[dict[str, Any]]:
    """Return the `RoundFigures` of each of these datasets that has them, with its `round`, counted from 1."""
    return [{"round": card.round + 1} | card.figures.model_dump() for card in cards if card.figures]


def figures_table(figures: Sequence[dict[str, Any]]) -> list[list[str]]:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    rows = [
        [
            f"{it['round']}",
            f"{it['rollouts']}",
            percent(it["acceptance"]),
            percent(it["hinted_acceptance"]),
            f"{it['rooms_solved']} of {it['rooms']}",
            f"{it['rooms_solved'] - it['rooms_solved_unhinted']}",
        ]
        for it in figures
    ]
    return [["round", "rollouts", "acceptance", "with the hint", "rooms solved", "only with the hint"], *rows]
