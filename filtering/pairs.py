"""Preference pairs: a better and a worse rollout of one room."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from rootstill.core.config import Collapse
from rootstill.core.messages import Message, for_template
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.hints import refers_to_hint
from rootstill.filtering.rows import RowMaker
from rootstill.filtering.rules import ACCEPTED, DROPPED
from rootstill.filtering.teaching import DoesNotFit
from rootstill.filtering.transcript import clean_messages

_FAILURES = {"out_of_turns", "out_of_context", "out_of_budget", "timed_out", "low_coverage", *get_args(Collapse)}
"""The reasons that make a rollout worse than an accepted one, even with the same score."""
_NEVER_PAIRED = {"error", "supervised", DROPPED}


def preference_rows(
    candidates: Sequence[Candidate], reasons: Mapping[str, str], maker: RowMaker, one_turn: bool
) -> Iterator[dict[str, Any]]:
    """Pair each room's accepted rollouts, best first, with its worse ones, worst first. None is used twice.

    A rollout with a hand-over is several conversations, and is left out, as is one that refers to its hint.
    """
    by_room: dict[str, list[Candidate]] = defaultdict(list)
    for it in candidates:
        if reasons.get(it.id, DROPPED) not in _NEVER_PAIRED and not (it.rollout.handovers or refers_to_hint(it)):
            by_room[it.rollout.room].append(it)
    for room in by_room.values():
        ranked = sorted(room, key=lambda it: (_bounds(it), it.rollout.coverage))
        others = [it for it in ranked if reasons[it.id] != ACCEPTED]
        for chosen in (it for it in reversed(ranked) if reasons[it.id] == ACCEPTED):
            score = _bounds(chosen)[0]
            for other in others:
                low, high = _bounds(other)
                is_worse = high < score or (low <= score and reasons[other.id] in _FAILURES)
                if is_worse and (row := _pair(chosen, other, maker, one_turn)):
                    others.remove(other)
                    yield row | {"chosen_score": score, "rejected_score": low, "rejected_reason": reasons[other.id]}
                    break


def _bounds(candidate: Candidate) -> tuple[float, float]:
    return candidate.grade.bounds if candidate.grade else (0.0, 1.0)


def _pair(chosen: Candidate, rejected: Candidate, maker: RowMaker, one_turn: bool) -> dict[str, Any] | None:
    """Split two conversations where they first differ. Slips count only if the worse one differs in nothing else."""
    try:
        good, bad = maker.trajectory(chosen), maker.trajectory(rejected)
    except DoesNotFit:
        return None
    better, without_slips = (clean_messages(it, 0, lambda turn: not turn.lost) for it in (good, bad))
    for worse in (without_slips, list(bad.messages)):
        if (fork := _fork(better, worse)) is not None:
            sides = {"prompt": better[:fork], "chosen": better[fork:], "rejected": _up_to_last_turn(worse[fork:])}
            row: dict[str, Any] = {name: list(map(for_template, messages)) for name, messages in sides.items()}
            for side, candidate in (("chosen", chosen), ("rejected", rejected)):
                row[side] = row[side][:1] if one_turn else row[side]
                row[f"{side}_mask"] = [message["role"] == "assistant" for message in row[side]]
                row[f"{side}_rollout"] = candidate.id
            return row | {"room": chosen.rollout.room, "tools": list(good.tools)}
    return None


def _fork(better: Sequence[Message], worse: Sequence[Message]) -> int | None:
    """Return where two conversations first differ. If that is not at a turn of the root, it chose nothing."""
    for position, pair in enumerate(zip(better, worse, strict=False)):
        if _said(pair[0]) != _said(pair[1]):
            return position if pair[0]["role"] == pair[1]["role"] == "assistant" else None
    return None


def _said(message: Message) -> tuple[object, ...]:
    """Return a message without the ids of its calls, which a server draws at random."""
    calls = [call["function"] for call in message.get("tool_calls", ())]
    return message["role"], message["content"], message.get("reasoning_content"), calls


def _up_to_last_turn(messages: Sequence[Message]) -> list[Message]:
    return list(messages[: 1 + max(at for at, message in enumerate(messages) if message["role"] == "assistant")])
