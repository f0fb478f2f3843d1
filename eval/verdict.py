"""The report's verdict in words. An arm beats another only if it does so whatever the unknown results are."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rootstill.eval.metrics import formatted
from rootstill.eval.statistics import Estimate


def comparison(first: str, second: str, gain: Estimate, worst: Estimate, best: Estimate) -> str:
    """Compare two arms. `worst` and `best` are the gain with every unknown result against `first`, and for it."""
    points = " ".join(filter(None, formatted(gain, "score", signed=True)))
    if (worst["low"] or 0) > 0 or (best["high"] or 0) < 0:
        return f"{first} {'beats' if (worst['low'] or 0) > 0 else 'is worse than'} {second}: {points} points."
    if any((estimate["low"] or 0) > 0 or (estimate["high"] or 0) < 0 for estimate in (gain, worst, best)):
        least, most = (formatted(extreme, "score", signed=True)[0] for extreme in (worst, best))
        return (
            f"{first} against {second} is undecided: errors, failed calls or ungraded criteria could change the "
            f"verdict, and put the gain anywhere from {least} to {most} points."
        )
    if gain["low"] is None:
        return f"{first} against {second}: too few scored rooms to say ({points} points)."
    return f"{first} cannot be told apart from {second}: {points} points."


def root_note(gains: Mapping[str, Estimate]) -> str:
    """Say what each root gains over `paste`."""
    points = (f"{arm} {' '.join(formatted(gain, 'score', signed=True)).strip()}" for arm, gain in gains.items())
    return f"What the root adds to pasting the same sub-agents' replies: {', '.join(points)} points."


def arm_notes(arm: str, counts: Mapping[str, int], bounds: Sequence[float | None]) -> Iterator[str]:
    """Say what went wrong in an arm, and how much of its score that leaves unknown."""
    unknown = [
        f"left out {counts['errors']} errors, of {counts['rollouts']} rollouts" * bool(counts["errors"]),
        f"{counts['ungraded_criteria']} criteria in {counts['ungraded']} rollouts are ungraded"
        * bool(counts["ungraded"]),
        f"the server failed {counts['subagent_faults']} of {counts['subagent_calls']} sub-agent calls"
        * bool(counts["subagent_faults"]),
    ]
    if any(unknown):
        low, high = (f"{bound or 0:.1%}" for bound in bounds)
        yield f"{arm}: {'; '.join(filter(None, unknown))}. Its score lies between {low} and {high}."
    if unanswered := counts["subagent_failures"] - counts["subagent_faults"]:
        yield f"{arm}: {unanswered} of {counts['subagent_calls']} sub-agent calls gave no answer."
    if left_out := counts["replies_left_out"]:
        yield f"{arm}: the replies on {left_out} documents, picked at random, did not fit in harness.memo_chars."
    if counts["repaired_turns"] or counts["malformed_turns"]:
        yield f"{arm}: {counts['repaired_turns']} turns were repaired, and {counts['malformed_turns']} malformed."
    if counts["supervisor_failures"]:
        yield f"{arm}: its supervisor failed {counts['supervisor_failures']} times, and those episodes went on."
    if counts["judged_in_parts"]:
        yield f"{arm}: {counts['judged_in_parts']} memos were too long for the judge, and were judged in parts."


def judges_note(judges: Mapping[str, Any]) -> str:
    """Say how far several judges agree."""
    agreement, kappa = judges["agreement"], judges["kappa"]
    measured = "" if agreement is None else f" They agree on {agreement:.1%} of verdicts"
    measured += "" if kappa is None else f" (kappa {kappa:.2f})"
    return f"Scores are the mean of {len(judges['names'])} judges.{measured}".rstrip(".") + "."
