"""Config, records, the run folder and errors."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rootstill.core.config import Config
    from rootstill.core.config_loading import load_config
    from rootstill.core.errors import RootstillError
    from rootstill.core.records import Grade, Rollout, Trajectory
    from rootstill.core.run_folder import RunFolder

__all__ = ["Config", "Grade", "Rollout", "RootstillError", "RunFolder", "Trajectory", "load_config"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that `make gpu-check` can run the trainer's core where pydantic is missing."""
    for module in ("errors", "records", "config", "config_loading", "run_folder") if name in __all__ else ():
        if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
