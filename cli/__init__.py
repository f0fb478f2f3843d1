"""The commands. They parse arguments and print; `pipeline` does the work."""

from typing import TYPE_CHECKING

from rootstill.core.exports import lazy_exports

if TYPE_CHECKING:
    from rootstill.pipeline.deal_rooms import build_deal_rooms
    from rootstill.pipeline.method import STAGES, run_stages
    from rootstill.pipeline.review import review

__all__ = ["STAGES", "build_deal_rooms", "review", "run_stages"]

__getattr__ = lazy_exports(
    {"pipeline.deal_rooms": "build_deal_rooms", "pipeline.method": "STAGES run_stages", "pipeline.review": "review"}
)
