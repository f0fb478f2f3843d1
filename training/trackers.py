"""Sending a training's metrics to TensorBoard and W&B."""

import importlib
import os
from pathlib import Path

from accelerate import Accelerator
from accelerate.tracking import TensorBoardTracker, WandBTracker

from rootstill.core.config import TrainConfig
from rootstill.core.errors import RootstillError
from rootstill.core.hashing import digest

PROJECT = "rootstill"
"""In W&B, unless `WANDB_PROJECT` names another."""


def start_trackers(accelerator: Accelerator, config: TrainConfig, logs: Path, name: str, upload: bool = True) -> None:
    """Make `accelerator.log` reach the trackers, in the first process. Without `upload`, nothing leaves `logs`.

    In W&B, each training is a run, and those of one run folder are a group.
    """
    if not accelerator.is_main_process:
        return
    trackers = [TensorBoardTracker(name, logs / "tensorboard")] if "tensorboard" in config.trackers else []
    if "wandb" in config.trackers:
        folder = logs.resolve().parent
        run = {"id": digest(str(folder), name), "resume": "allow"} if upload else {"mode": "offline"}
        project = os.environ.get("WANDB_PROJECT") or PROJECT
        trackers.append(WandBTracker(project, name=name, group=folder.name, dir=str(logs), **run))
    for tracker in trackers:
        tracker.start()
        accelerator.trackers.append(tracker)
        tracker.store_init_configuration({key: str(value) for key, value in config.model_dump(mode="json").items()})


def check_login(config: TrainConfig) -> None:
    """Refuse a W&B key that is missing or that the server rejects. This makes no run, and passes in offline mode."""
    if "wandb" not in config.trackers:
        return
    try:
        importlib.import_module("wandb").login(verify=True)
    except Exception as error:  # Its errors differ between releases.
        raise RootstillError(
            f"W&B cannot log in ({str(error)[:200]}); run `wandb login`, or set WANDB_API_KEY or WANDB_MODE=offline"
        ) from error
