import random

import pytest

from rootstill.core.records import Probe
from rootstill.engines.effect import compare_effect


@pytest.mark.parametrize(
    ("size", "scale", "offset", "noise", "agrees"),
    [
        (0.5, 1, 0, 0, True),
        (0.5, 1, 0.4, 0.03, True),  # Another precision moves base and adapter alike.
        (0.1, 1, 0, 0.1, True),  # A short training, on a noisy mixture of experts.
        (0.5, 0.5, 0.4, 0.03, False),
        (0.02, 1, 0, 0.03, True),  # Lost in the noise, and so not held against the server.
        (0.5, 0, 0.4, 0.03, False),
        (0.02, 0, 0.4, 0, False),
        (0.5, 0.5, 0, 0, False),
        (0.5, 2, 0, 0, False),
        (0.5, -1, 0.4, 0.03, False),
    ],
)
def test_only_the_trainers_effect_passes_whatever_the_precision(size, scale, offset, noise, agrees):
    rng = random.Random(0)
    base, effect, shift = ([rng.gauss(mean, sd) for _ in range(500)] for mean, sd in ((-3, 1), (0, size), (0, offset)))
    probe = Probe(ids=range(501), base=base, tuned=[a + b for a, b in zip(base, effect, strict=True)])
    served = (
        [a + b * times + c + rng.gauss(0, noise) for a, b, c in zip(base, effect, shift, strict=True)]
        for times in (0, scale)
    )
    assert compare_effect(probe, *served).agrees == agrees
