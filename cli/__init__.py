"""The commands, and the wiring of stages into a run."""

from rootstill.cli.stages import STAGES, run_stages

__all__ = ["STAGES", "run_stages"]
