"""The metrics by name, and how they are written."""

from typing import NamedTuple

from rootstill.eval.statistics import Estimate


class Label(NamedTuple):
    heading: str
    scale: float = 100
    style: str = ".1f"


METRICS = {
    "score": Label("score %"),
    "all_pass": Label("all-pass rate %"),
    "coverage": Label("coverage %"),
    "doc_coverage": Label("document coverage %"),
    "subagent_calls": Label("sub-agent calls", 1),
    "calls_per_delegating_turn": Label("calls per delegating turn", 1),
    "delegation_size_r": Label("r(calls, room size)", 1, ".2f"),
    "delegation_size_rho": Label("Spearman's rho of the same", 1, ".2f"),
    "collapse_rate": Label("collapsed %"),
    "findings_carried": Label("findings carried into the memo %"),
    "wrote_while_reading": Label("wrote while sub-agents read %"),
    "memo_chars": Label("memo characters", 1, ",.0f"),
    "root_input_share": Label("root's share of input tokens %"),
    "root_output_share": Label("root's share of output tokens %"),
    "seconds": Label("wall seconds", 1, ",.0f"),
    "tokens": Label("tokens", 1, ",.0f"),
    "cost": Label("cost", 1, ".3g"),
    "interventions": Label("interventions", 1, ".2f"),
    "sent_back": Label("of which sent back", 1, ".2f"),
    "supervisor_tokens": Label("supervisor's tokens", 1, ",.0f"),
}


def label_of(metric: str) -> Label:
    """Those not in `METRICS` are shares by kind, such as `score:computed`."""
    return METRICS.get(metric) or Label(f"{metric.partition(':')[2].replace('_', ' ')} %")


def spelled(estimate: Estimate, metric: str, signed: bool = False) -> tuple[str, str]:
    """The value and its interval."""
    _, scale, style = label_of(metric)
    value, low, high = (
        None if (x := estimate[key]) is None else format(x * scale, "+" * signed + style)
        for key in ("value", "low", "high")
    )
    return value or "n/a", f"[{low}, {high}]" if low else ""
