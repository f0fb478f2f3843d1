"""Which rollouts are accepted, and why the others are not."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rootstill.core.config import FilterConfig
from rootstill.core.records import Rollout

ACCEPTED = "accepted"


@dataclass(frozen=True)
class Candidate:
    rollout: Rollout
    score: float | None
    has_tokens: bool


def decide(candidates: Sequence[Candidate], config: FilterConfig) -> dict[str, str]:
    """By rollout id: `accepted`, or the first rule that it fails."""
    reasons = {candidate.rollout.id: _reason(candidate, config) for candidate in candidates}
    kept: Counter[str] = Counter()
    # Ties go to the lower index, never to the quicker run.
    for candidate in sorted(
        candidates, key=lambda each: (-(each.score or 0), -each.rollout.coverage, each.rollout.index)
    ):
        if reasons[candidate.rollout.id] == ACCEPTED:
            kept[candidate.rollout.room] += 1
            if config.top_k and kept[candidate.rollout.room] > config.top_k:
                reasons[candidate.rollout.id] = "not_in_top_k"
    return reasons


def _reason(candidate: Candidate, config: FilterConfig) -> str:
    if candidate.rollout.status != "finished":
        return candidate.rollout.status
    if candidate.rollout.coverage < config.min_coverage:
        return "low_coverage"
    if candidate.score is None:
        return "ungraded"
    if candidate.score < config.min_score:
        return "low_score"
    return ACCEPTED if candidate.has_tokens else "no_token_ids"


def advice(candidates: Sequence[Candidate], config: FilterConfig) -> str:
    """When nothing is accepted: the smallest change of thresholds that keeps something."""
    finished = [each for each in candidates if each.rollout.status == "finished"]
    graded = [(each.rollout.coverage, each.score) for each in finished if each.score is not None]
    if not finished:
        return "no threshold helps, as no run finished: read one with `rootstill show`, and raise the limit that it hit"
    if not graded:
        return "no threshold helps, as no finished run has a score: run `grade` again"

    def lowered(coverage: float, score: float) -> tuple[float, float]:
        return min(config.min_coverage, _floor(coverage)), min(config.min_score, _floor(score))

    coverage, score = max((lowered(*pair) for pair in graded), key=sum)
    count = sum(pair[0] >= coverage and pair[1] >= score for pair in graded)
    thresholds = f"filter.min_coverage={coverage:g} filter.min_score={score:g} would pass {count}"
    if not any(each.has_tokens for each in finished):
        return f"{thresholds}, but the openai engine yields no token ids: sample with root.engine=vllm or transformers"
    return thresholds


def _floor(share: float) -> float:
    rounded = round(share, 3)
    return rounded if rounded <= share else math.floor(share * 1000) / 1000
