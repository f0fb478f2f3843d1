"""How a judge's verdicts compare with the right ones."""

from collections.abc import Sequence


def agreement(pairs: Sequence[tuple[bool, bool | None]]) -> dict[str, float | None]:
    """From pairs of the right verdict and the judge's. Cohen's kappa is undefined where chance agrees always."""
    graded = [(right, given) for right, given in pairs if given is not None]
    counts = {
        "verdicts": len(pairs),
        "ungraded": len(pairs) - len(graded),
        "false_passes": graded.count((False, True)),
        "false_fails": graded.count((True, False)),
    }
    if not graded:
        return {"agreement": None, "kappa": None, **counts}
    observed = sum(right == given for right, given in graded) / len(graded)
    truly, judged = (sum(column) / len(graded) for column in zip(*graded, strict=True))
    chance = truly * judged + (1 - truly) * (1 - judged)
    return {"agreement": observed, "kappa": (observed - chance) / (1 - chance) if chance < 1 else None, **counts}
