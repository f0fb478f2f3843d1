"""Config, records, the run folder and errors."""

from typing import TYPE_CHECKING

from rootstill.core.exports import lazy_exports

if TYPE_CHECKING:
    from rootstill.core.config import Config
    from rootstill.core.config_loading import load_config
    from rootstill.core.errors import RootstillError
    from rootstill.core.records import Grade, Rollout, Trajectory
    from rootstill.core.run_folder import RunFolder

__all__ = ["Config", "Grade", "Rollout", "RootstillError", "RunFolder", "Trajectory", "load_config"]

__getattr__ = lazy_exports(
    {
        "core.config": "Config",
        "core.config_loading": "load_config",
        "core.errors": "RootstillError",
        "core.records": "Grade Rollout Trajectory",
        "core.run_folder": "RunFolder",
    }
)
