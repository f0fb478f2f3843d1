"""The report's line on what to train, from where an arm's missed criteria were lost."""

from collections.abc import Mapping

from rootstill.eval.statistics import Estimate

_ADVICE = {
    "missed:never_read": "were never read. Train the root to read more, with a higher filter.min_coverage",
    "missed:not_reported": "were read, but no reader reported them. Train the readers (train.roles=[root,subagent]), "
    "or the root to ask them better",
    "missed:lost_by_root": "reached the root, which lost them. Train the root",
}


def what_to_train(arms: Mapping[str, Mapping[str, Estimate]]) -> str:
    """Name the commonest cause of the misses of `distilled`, or else of the first arm, and its remedy."""
    arm = "distilled" if "distilled" in arms else next(iter(arms))
    shares = {name: arms[arm][name]["value"] or 0 for name in (*_ADVICE, "missed:unknown") if name in arms[arm]}
    if arms[arm]["score"]["value"] == 1:
        return f"What to train: {arm} misses nothing in these rooms."
    if (cause := max(shares, key=shares.__getitem__, default="")) not in _ADVICE or not shares[cause]:
        return f"What to train: unknown, as the rubric and the journals do not show where {arm} lost most points."
    share = shares[cause] / sum(shares.values())
    return f"What to train: {share:.0%} of the criteria that {arm} missed {_ADVICE[cause]}."
