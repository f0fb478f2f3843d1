"""How evenly a training's steps load its processes."""

import statistics
from collections.abc import Sequence

import torch

from rootstill.training.model import Row, deal

WELL_BALANCED = 0.85


def rank_utilisation(steps: Sequence[Sequence[int]], processes: int, pack_by_pack: bool = False) -> float:
    """Average, over steps, the processes' mean tokens over their greatest. A step is given as its rows' lengths.

    With `pack_by_pack`, all wait for the slowest after every pack, as under FSDP, and not only at the end of a step.
    """
    longest = max(map(max, steps))
    blank, shares = torch.zeros(longest, dtype=torch.bool), []
    for lengths in steps:
        hands = deal([Row(blank[:length], blank[:length]) for length in lengths], processes, longest)
        loads = [[sum(map(len, pack)) for pack in hand] for hand in hands]
        greatest = sum(map(max, zip(*loads, strict=True))) if pack_by_pack else max(map(sum, loads))
        shares.append(sum(lengths) / processes / greatest)
    return statistics.mean(shares)
