"""What the processes of a training run are told."""

from pathlib import Path

from rootstill.core.config import RoleConfig, TrainConfig
from rootstill.core.records import Stored
from rootstill.sft.schedule import Selection


class Job(Stored):
    config: TrainConfig
    root: RoleConfig
    dataset: Path
    start: Path | None
    """An earlier round's result, to begin from."""
    folder: Path
    logs: Path
    lengths: list[int]
    selection: Selection
    steps: list[list[int]]
    """The rows of each."""
    progress_file: Path | None
