"""The stages by name."""

import contextvars
from collections.abc import Sequence

from rootstill.core import Config, RootstillError, RunFolder
from rootstill.core.progress import PROGRESS_FILE

STAGES = ("rooms", "sample", "grade", "filter", "train", "eval", "report")


def run_stages(config: Config, stages: Sequence[str] = STAGES) -> None:
    """Run the named stages in their natural order. Each does only the work that is missing."""
    from rootstill.cli.pipeline import Pipeline  # A second of imports, which the other commands do without.

    if unknown := set(stages) - set(STAGES):
        raise RootstillError(f"there is no stage {min(unknown)}; choose from {', '.join(STAGES)}")
    with RunFolder.locked(config.run_dir) as run:
        run.activity.unlink(missing_ok=True)
        context = contextvars.copy_context()
        context.run(PROGRESS_FILE.set, run.activity)
        context.run(Pipeline(config, run, set(stages)).run)
