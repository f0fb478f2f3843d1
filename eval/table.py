"""The report as a table for the terminal."""

from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from rootstill.core.progress import printable
from rootstill.eval.labels import METRICS, spelled
from rootstill.eval.report import differences

SHOWN = ("score", "coverage", "subagent_calls", "delegation_size_r", "collapse_rate")


def report_table(report: dict[str, Any]) -> Table:
    caption = f"Judge: {report['judge']}. 95% intervals over {report['counts']['base']['rooms']} held-out rooms."
    table = Table("arm", box=box.SIMPLE_HEAD, caption=Text(printable(caption)), caption_justify="left")
    for name in SHOWN:
        table.add_column(METRICS[name].heading, justify="right")
    rows = [(arm, metrics, False) for arm, metrics in report["arms"].items()]
    for label, metrics, signed in rows + [(f"{a} - {b}", metrics, True) for a, b, metrics in differences(report)]:
        table.add_row(Text(label), *(Text(" ".join(spelled(metrics[name], name, signed)).strip()) for name in SHOWN))
    return table
