"""Which rollouts are accepted, and why the others are not."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rootstill.core.config import FilterConfig
from rootstill.core.records import Grade, Rollout

ACCEPTED = "accepted"
UNGRADED = "ungraded"
UNJUDGED = "not_judged_yet"


@dataclass(frozen=True)
class Candidate:
    rollout: Rollout
    grade: Grade | None
    has_tokens: bool = True

    @property
    def score(self) -> float | None:
        return self.grade.score if self.grade else None


def decide(candidates: Sequence[Candidate], config: FilterConfig, quota: int | None = None) -> dict[str, str]:
    """By rollout id: `accepted`, or the first rule that it fails.

    A quota and ties go to the lower index, never to the quicker run.
    """
    reasons: dict[str, str] = {}
    passed: Counter[str] = Counter()
    for candidate in sorted(candidates, key=lambda each: each.rollout.index):
        rollout = candidate.rollout
        reason = free_check(rollout, config) or _judged(candidate, config)
        if quota and passed[rollout.room] >= quota and reason in (ACCEPTED, UNJUDGED):
            reason = "over_quota"
        passed[rollout.room] += reason == ACCEPTED
        reasons[rollout.id] = reason
    kept: Counter[str] = Counter()
    for candidate in sorted(
        candidates, key=lambda each: (-(each.score or 0), -each.rollout.coverage, each.rollout.index)
    ):
        if reasons[candidate.rollout.id] == ACCEPTED:
            kept[candidate.rollout.room] += 1
            if config.top_k and kept[candidate.rollout.room] > config.top_k:
                reasons[candidate.rollout.id] = "not_in_top_k"
    return {each.rollout.id: reasons[each.rollout.id] for each in candidates}


def free_check(rollout: Rollout, config: FilterConfig) -> str | None:
    """The first rule that it fails, of those that need no judge."""
    if rollout.status != "finished":
        return rollout.status
    return "low_coverage" if rollout.coverage < config.min_coverage else None


def _judged(candidate: Candidate, config: FilterConfig) -> str:
    if (grade := candidate.grade) is None:
        return UNJUDGED
    if grade.bounds[1] < config.min_score:
        return "low_score"
    if grade.score is None:
        return UNJUDGED if grade.partial else UNGRADED
    return ACCEPTED if candidate.has_tokens else "no_token_ids"


def advice(candidates: Sequence[Candidate], config: FilterConfig) -> str:
    """When nothing is accepted: the smallest change of thresholds that keeps something."""
    finished = [each for each in candidates if each.rollout.status == "finished"]
    graded = [(each.rollout.coverage, each.score) for each in finished if each.score is not None]
    if not finished:
        return "no threshold helps, as no run finished: read one with `rootstill show`, and raise the limit that it hit"
    if not graded and any(each.grade is None or each.grade.partial for each in finished):
        best = _floor(max(each.rollout.coverage for each in finished))
        return f"the best coverage is {best:g}; for the scores, run `grade` with grading.scope=all, then `filter` again"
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
