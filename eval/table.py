"""The report as a table for the terminal."""

from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from rootstill.eval.statistics import Estimate

# metric: (heading, scale, decimals)
_COLUMNS = {
    "score": ("score %", 100, 1),
    "coverage": ("coverage %", 100, 1),
    "subagent_calls": ("sub-agent calls", 1, 1),
    "delegation_size_r": ("r(calls, room size)", 1, 2),
}


def report_table(report: dict[str, Any]) -> Table:
    notes = [f"Judge: {report['judge']}. 95% intervals over {report['counts']['base']['rooms']} held-out rooms."]
    for arm, counts in report["counts"].items():
        if counts["errors"] or counts["ungraded"]:
            notes.append("{}: left out {errors} errors and {ungraded} ungraded, of {rollouts}.".format(arm, **counts))
    table = Table("arm", box=box.SIMPLE_HEAD, caption=Text("\n".join(notes)), caption_justify="left")
    for heading, _, _ in _COLUMNS.values():
        table.add_column(heading, justify="right")
    for part, label, sign in (("arms", "{}", ""), ("gains", "{} - base", "+")):
        for arm, metrics in report[part].items():
            cells = (
                _cell(metrics[name], scale, f"{sign}.{decimals}f") for name, (_, scale, decimals) in _COLUMNS.items()
            )
            table.add_row(label.format(arm), *cells)
    return table


def _cell(estimate: Estimate, scale: int, style: str) -> Text:
    value, low, high = (
        None if (x := estimate[key]) is None else format(x * scale, style) for key in ("value", "low", "high")
    )
    return Text(f"{value or 'n/a'}" + (f" [{low}, {high}]" if low else ""))
