"""Config, records, the run folder and errors."""

from rootstill.core.config import Config
from rootstill.core.config_loading import load_config
from rootstill.core.errors import RootstillError
from rootstill.core.records import Grade, Rollout, Trajectory
from rootstill.core.run_folder import RunFolder

__all__ = ["Config", "Grade", "Rollout", "RootstillError", "RunFolder", "Trajectory", "load_config"]
