"""The stages by name."""

from collections.abc import Sequence

from rootstill.core import Config, RootstillError, RunFolder
from rootstill.core.progress import reporting_to

STAGES = ("rooms", "sample", "grade", "filter", "train", "eval", "report")


def run_stages(config: Config, stages: Sequence[str] = STAGES) -> None:
    """Run the named stages in their natural order. Each does only the work that is missing."""
    from rootstill.cli.pipeline import Pipeline  # A second of imports, which the other commands do without.
    from rootstill.sft.stage import train

    if unknown := set(stages) - {*STAGES, "rl", "supervisor"}:
        raise RootstillError(f"there is no stage {min(unknown)}; choose from {', '.join(STAGES)}, rl and supervisor")
    if config.train.machine_rank:
        if set(stages) != {"train"}:
            raise RootstillError("a machine with a train.machine_rank above 0 runs `train` alone")
        train(config.train, config.root, RunFolder.open(config.run_dir))  # Machine 0 holds the lock.
        return
    with RunFolder.locked(config.run_dir) as run, reporting_to(run.activity):
        Pipeline(config, run, set(stages)).run()
