"""Preference pairs: a better and a worse rollout of one room."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from rootstill.core.config import Collapse
from rootstill.core.messages import Message, for_template
from rootstill.core.records import Rollout
from rootstill.core.run_folder import RunFolder
from rootstill.filtering.rules import ACCEPTED, DROPPED

_FAILURES = {"out_of_turns", "out_of_context", "out_of_budget", "timed_out", "low_coverage", *get_args(Collapse)}
"""The reasons that make a rollout worse than an accepted one, even with the same score."""
_NEVER_PAIRED = {"error", "supervised", DROPPED}


def preference_rows(run: RunFolder, reasons: Mapping[str, str], one_turn: bool) -> Iterator[dict[str, Any]]:
    """Pair each room's accepted rollouts, best first, with its worse ones, worst first. None is used twice.

    A rollout with a hand-over is several conversations, and is left out.
    """
    by_room: dict[str, list[Rollout]] = defaultdict(list)
    for rollout in filter(None, (run.rollout(name) for name in reasons if reasons[name] not in _NEVER_PAIRED)):
        by_room[rollout.room] += [rollout] * (not rollout.handovers)
    for rollouts in by_room.values():
        bounds = {rollout.id: grade.bounds if (grade := run.grade(rollout.id)) else (0.0, 1.0) for rollout in rollouts}
        ranked = sorted(rollouts, key=lambda rollout: (bounds[rollout.id], rollout.coverage))
        others = [rollout for rollout in ranked if reasons[rollout.id] != ACCEPTED]
        for chosen in (rollout for rollout in reversed(ranked) if reasons[rollout.id] == ACCEPTED):
            score = bounds[chosen.id][0]
            for other in others:
                low, high = bounds[other.id]
                is_worse = high < score or (low <= score and reasons[other.id] in _FAILURES)
                if is_worse and (row := _pair(run, chosen, other, one_turn)):
                    others.remove(other)
                    yield row | {"chosen_score": score, "rejected_score": low, "rejected_reason": reasons[other.id]}
                    break


def _pair(run: RunFolder, chosen: Rollout, rejected: Rollout, one_turn: bool) -> dict[str, Any] | None:
    """Split two conversations where they first differ. If that is not at a turn of the root, it chose nothing."""
    trajectories = run.trajectory(chosen.id), run.trajectory(rejected.id)
    better, worse = ([for_template(message) for message in trajectory.messages] for trajectory in trajectories)
    differing = (at for at, pair in enumerate(zip(better, worse, strict=False)) if _said(pair[0]) != _said(pair[1]))
    fork = next(differing, None)
    if fork is None or better[fork]["role"] != "assistant" or worse[fork]["role"] != "assistant":
        return None
    row: dict[str, Any] = {"room": chosen.room, "prompt": better[:fork], "tools": list(trajectories[0].tools)}
    for side, rollout, messages in (("chosen", chosen, better), ("rejected", rejected, worse)):
        row[side] = messages[fork : fork + 1] if one_turn else _up_to_last_turn(messages[fork:])
        row[f"{side}_mask"] = [message["role"] == "assistant" for message in row[side]]
        row[f"{side}_rollout"] = rollout.id
    return row


def _said(message: Message) -> tuple[object, ...]:
    """Return a message without the ids of its calls, which a server draws at random."""
    calls = [call["function"] for call in message.get("tool_calls", ())]
    return message["role"], message["content"], message.get("reasoning_content"), calls


def _up_to_last_turn(messages: Sequence[Message]) -> list[Message]:
    return list(messages[: 1 + max(at for at, message in enumerate(messages) if message["role"] == "assistant")])
