"""What to change when the filter keeps nothing."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from rootstill.core.config import FilterConfig
from rootstill.filtering.candidates import Candidate
from rootstill.filtering.rules import DROPPED

_BY_REASON = {
    "not_stored": "they were sampled before train.roles had subagent; raise sampling.per_room, or `redo` them",
    "failed_or_cut_off": "most failed or were cut off; raise subagent.max_tokens, in a new run_dir",
    "supervised": "supervised runs are not the root's own policy; to train on them even so, set filter.supervised=true",
    DROPPED: "most have the label `drop`; clear some with `rootstill label`",
    "too_long_for_student": "they do not fit the student; raise its context_tokens and max_tokens",
    "nothing_to_train": "all their turns failed or were repaired; set filter.train_failed_turns=true and "
    "filter.train_repaired_turns=true",
    "lost_findings": "their memos fail most of what reached the root; lower filter.collapse.lost_findings",
    "low_credit": "lower filter.min_score, or raise sampling.per_room",
}


def counted(reasons: Mapping[str, str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in Counter(reasons.values()).most_common())


def advice(candidates: Sequence[Candidate], reasons: Mapping[str, str], config: FilterConfig) -> str:
    """Suggest the smallest change that keeps something."""
    if not candidates:
        return "no root made a sub-agent call, so use a prompt or a teacher that does"
    finished = [candidate for candidate in candidates if candidate.reply or candidate.rollout.status == "finished"]
    if not finished:
        return "no threshold helps, as no run finished: read one with `rootstill show`, and raise the limit that it hit"
    common = Counter(reasons[candidate.id] for candidate in finished)
    unwritten = [reason for reason in ("too_long_for_student", "nothing_to_train") if reason in common]
    if text := _BY_REASON.get((unwritten or [common.most_common(1)[0][0]])[0]):
        return text
    if not (graded := [(it.rollout.coverage, it.score) for it in finished if it.score is not None]):
        best = _floor(max(candidate.rollout.coverage for candidate in finished))
        return f"the best coverage is {best:g}; for the scores, run `grade` with grading.scope=all, then `filter` again"
    lowered = ((min(config.min_coverage, _floor(pair[0])), min(config.min_score, _floor(pair[1]))) for pair in graded)
    coverage, score = max(lowered, key=sum)
    if (coverage, score) == (config.min_coverage, config.min_score):
        return "the thresholds are not the cause: relax the rule that rejects most, such as filter.reject"
    count = sum(pair[0] >= coverage and pair[1] >= score for pair in graded)
    caveat = ", before filter.reject" if config.reject else ""
    return f"filter.min_coverage={coverage:g} filter.min_score={score:g} would pass {count}{caveat}"


def _floor(share: float) -> float:
    rounded = round(share, 3)
    return rounded if rounded <= share else math.floor(share * 1000) / 1000
