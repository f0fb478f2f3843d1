"""What an LLM judge's grades cost at its `price`. Grades record no tokens, so this is an estimate from lengths."""

import math

from rootstill.core.records import Usage
from rootstill.core.roles import CHARS_PER_TOKEN, JudgeConfig
from rootstill.eval.metrics import cost_of
from rootstill.rooms.room import Room

INSTRUCTION_TOKENS, VERDICT_TOKENS = 100, 60
"""What a call is taken to hold besides the memo and the criteria, and the reply for each criterion."""


def grading_cost(judge: JudgeConfig, room: Room, memo_chars: int) -> float:
    """Estimate the cost of one memo's grade. After the first call, the server has the memo in its cache."""
    if not (judge.price and memo_chars):  # An empty memo fails without a call.
        return 0.0
    criteria, memo = room.task.criteria, memo_chars // CHARS_PER_TOKEN
    calls = math.ceil(len(criteria) / judge.criteria_per_call)
    rubric = sum(len(it.title) + len(it.match_criteria) for it in criteria) // CHARS_PER_TOKEN
    usage = Usage(
        prompt_tokens=calls * (memo + INSTRUCTION_TOKENS) + rubric,
        cached_tokens=max(0, calls - 1) * memo,
        reply_tokens=len(criteria) * VERDICT_TOKENS,
    )
    return cost_of(usage, judge.price)
