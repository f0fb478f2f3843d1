"""Rejection-sampling self-distillation of RLM roots. docs/python.md describes these names."""

from typing import TYPE_CHECKING

from rootstill.core.exports import lazy_exports

if TYPE_CHECKING:
    from rootstill.cli import *  # noqa: F403
    from rootstill.core import *  # noqa: F403
    from rootstill.grading import *  # noqa: F403
    from rootstill.rooms import *  # noqa: F403

_HOMES = {
    "cli": "STAGES build_deal_rooms review run_stages",
    "core": "Config Grade Rollout RootstillError RunFolder Trajectory load_config",
    "grading": "BlindFloor blind_floor grade_by_rules",
    "rooms": "Room build_cuad_rooms generate_rooms load_folder load_rooms split_rooms",
}
__getattr__ = lazy_exports(_HOMES)
if not TYPE_CHECKING:
    __all__ = " ".join(_HOMES.values()).split()
