"""Whether trained weights, loaded elsewhere, move the logprobs away from the base's as they did in the trainer."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rootstill.core.records import Probe

TOLERANCE = 0.3
"""Of the trainer's effect."""
TOLERANCE_4_BIT = 0.6
"""Part of what such an adapter learns is to undo the 4-bit rounding, which the served base does not have."""
MOST_NOISE = 0.05
"""Rounding is forgiven as far as the two bases differ, up to this."""


@dataclass(frozen=True)
class Effect:
    """Root mean squares over the probe's tokens."""

    trained: float
    found: float
    mismatch: float
    agrees: bool

    def __str__(self) -> str:
        return f"moves logprobs by {self.found:.3g}, which is {self.mismatch:.2g} off the trainer's {self.trained:.3g}"


def compare_effect(probe: Probe, base: Sequence[float], tuned: Sequence[float]) -> Effect:
    """Differences are compared, so that an offset from another precision cancels. The probe may be cut short."""
    found = _minus(tuned, base)
    trained = _minus(probe.tuned, probe.base)[: len(found)]
    size, mismatch = _size(trained), _size(_minus(found, trained))
    noise = min(_size(_minus(base, probe.base)), MOST_NOISE)
    close = mismatch <= (TOLERANCE_4_BIT if probe.quantised else TOLERANCE) * size + 2 * noise + 1e-4
    ignored = size > 1e-3 and _size(found) < size / 10
    return Effect(size, _size(found), mismatch, close and not ignored)


def _minus(first: Iterable[float], second: Iterable[float]) -> list[float]:
    return [a - b for a, b in zip(first, second, strict=False)]


def _size(values: Sequence[float]) -> float:
    return math.hypot(*values) / math.sqrt(len(values))
