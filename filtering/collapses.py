"""The known ways in which a root collapses. The filter can reject them, and the report counts them."""

from rootstill.core.config import Collapse, CollapseConfig
from rootstill.core.records import Rollout, Traits


def collapses(rollout: Rollout, traits: Traits, limits: CollapseConfig) -> dict[Collapse, bool]:
    """Of an imported memo, only those that show in its text."""
    in_the_memo: dict[Collapse, bool] = {
        "copied_room": traits.copied > limits.copied_room,
        "phantom_citations": traits.phantom_files > limits.phantom_citations * traits.named_files,
    }
    if rollout.imported:
        return in_the_memo
    delegated = min(rollout.coverage, rollout.subagent_usage.prompt_tokens / max(1, rollout.room_tokens))
    return {
        "gave_up": rollout.status == "finished" and (rollout.coverage < limits.gave_up or not traits.memo_chars),
        "under_delegated": delegated < limits.under_delegated,
        "lost_findings": traits.carried < limits.lost_findings * traits.findings,
        **in_the_memo,
    }
