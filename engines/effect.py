"""Whether trained weights, loaded elsewhere, move the logprobs away from the base's as they did in the trainer."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rootstill.core.records import Probe

TOLERANCE = 0.3
"""Of the trainer's effect."""
TOLERANCE_4_BIT = 0.6
"""Part of what such an adapter learns is to undo the 4-bit rounding, which the served base does not have."""
MOST_NOISE = 0.15
"""Rounding, which can also flip a choice of experts, is forgiven as far as the two bases differ, up to this."""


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
    tolerance = TOLERANCE_4_BIT if probe.quantised else TOLERANCE
    close = mismatch <= tolerance * size + 2 * noise + 1e-4
    if size > 1e-3:  # Noise averages out of the share of the trainer's effect that is found, but for a known bias.
        share = sum(a * b for a, b in zip(found, trained, strict=True)) / len(found) / size**2
        close &= abs(share - 1) <= tolerance + (noise / size) ** 2 + 3 * noise / size / math.sqrt(len(found))
    ignored = size > 1e-3 and _size(found) < size / 10
    return Effect(size, _size(found), mismatch, close and not ignored)


def _minus(first: Iterable[float], second: Iterable[float]) -> list[float]:
    return [a - b for a, b in zip(first, second, strict=False)]


def _size(values: Sequence[float]) -> float:
    return math.hypot(*values) / math.sqrt(len(values))
