"""The report as a table for the terminal."""

from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from rootstill.core.progress import printable
from rootstill.eval.labels import METRICS, spelled
from rootstill.eval.report import differences

SHOWN = ("score", "coverage", "subagent_calls", "delegation_size_r", "collapse_rate")
WITH_SUPERVISOR = ("score", "coverage", "collapse_rate", "interventions", "tokens")


def report_table(report: dict[str, Any]) -> Table:
    caption = f"Judge: {report['judge']}. 95% intervals over {report['counts']['base']['rooms']} held-out rooms."
    table = Table("arm", box=box.SIMPLE_HEAD, caption=Text(printable(caption)), caption_justify="left")
    supervised = any(each["interventions"]["value"] is not None for each in report["arms"].values())
    for name in (shown := WITH_SUPERVISOR if supervised else SHOWN):
        table.add_column(METRICS[name].heading, justify="right")
    rows = [(arm, metrics, False) for arm, metrics in report["arms"].items()]
    for label, metrics, signed in rows + [(f"{a} - {b}", metrics, True) for a, b, metrics in differences(report)]:
        table.add_row(Text(label), *(Text(" ".join(spelled(metrics[name], name, signed)).strip()) for name in shown))
    return table
