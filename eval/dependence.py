"""95% intervals for a mean over rooms that share documents, and whose results are therefore correlated.

Rooms are taken as drawn from many more documents than they hold, and the truth as the mean over rooms of new ones:

    Var(mean) = s² / rooms + the mean covariance of two rooms,    where s² is the variance among the rooms.
"""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import optimize, sparse, special

from rootstill.eval.statistics import Estimate, Floats

Weights = Sequence[Mapping[str, float]]
"""For each room, the share of it that each source makes. A source is a document, with its near copies."""
Marks = dict[str, list[float]]
"""For each source of a room, the share of the criteria that are about it, and what they add to the room's value."""
LEAST_SOURCES = 5
"""The fewest shared sources from whose criteria a covariance is estimated."""
MOST_ROOMS = 300
"""The most rooms whose correlations are decomposed. More are sampled."""
_SHARES = np.linspace(0.0125, 0.9875, 40)


def have_any_in_common(weights: Weights) -> bool:
    return max(Counter(source for room in weights for source in room).values(), default=0) > 1


def margin_of(values: Floats, weights: Weights, marks: Sequence[Marks] | None = None) -> float:
    """Return half the width of the interval of the mean of `values`, which has one value per room."""
    rooms, naive = len(values), float(values.var(ddof=1)) / len(values)
    if marks and (margin := _margin_from_criteria(naive, marks)) is not None:
        return margin
    return float(widening(values, weights) * special.stdtrit(rooms - 1, 0.975) * naive**0.5)


def _margin_from_criteria(naive: float, marks: Sequence[Marks]) -> float | None:
    """Measure the covariance where two rooms have criteria about one source (two-way clustering by room and source)."""
    numbers: dict[str, int] = {}
    sources = [numbers.setdefault(source, len(numbers)) for room in marks for source in room]
    shares, earned = np.array([own for room in marks for own in room.values()]).reshape(-1, 2).T

    def over_pairs(parts: Floats) -> Floats:
        """Return for each source the mean, over all pairs of rooms, of the product of their parts."""
        products = np.bincount(sources, parts) ** 2 - np.bincount(sources, parts**2)
        return np.asarray(products / (len(marks) * (len(marks) - 1)))

    if not sources or (overlap := over_pairs(shares)).sum() < 1e-12:
        return None
    if (effective_sources := overlap.sum() ** 2 / (overlap**2).sum()) < LEAST_SOURCES:
        return None
    residuals = earned - shares * earned.sum() / shares.sum()
    # Residuals are from the estimated mean, which takes `overlap` times its own variance from their products.
    variance = max(naive, (naive + over_pairs(residuals).sum()) / (1 - overlap.sum()))
    spread = naive**2 / (len(marks) - 1) + (variance - naive) ** 2 / (effective_sources - 1)  # As by Satterthwaite.
    return float(special.stdtrit(variance**2 / spread, 0.975) * variance**0.5) if spread else 0.0


def widening(values: Floats, weights: Weights) -> float:
    """Return how many times wider the interval is than for independent rooms, judged from one value per room.

    Two rooms' correlation is their overlap times the share of the variance that is due to the sources. That share is
    seldom clear from the values, so the interval is a mixture over all shares, weighed by their restricted likelihood.
    Its prior rises with the share, so that the interval holds even where the sources decide everything.
    """
    rooms, numbers = len(values), dict[str, int]()
    cells = [
        (row, numbers.setdefault(name, len(numbers)), share**0.5)
        for row, own in enumerate(weights)
        for name, share in own.items()
    ]
    rows, columns, roots = zip(*cells, strict=True)
    loadings = sparse.csr_array((roots, (rows, columns)), shape=(rooms, len(numbers)))
    mean_overlap = ((loadings.sum(axis=0) ** 2).sum() - (loadings**2).sum()) / (rooms * (rooms - 1))
    sample = sorted(random.Random(0).sample(range(rooms), min(rooms, MOST_ROOMS)))
    overlap = (loadings[sample] @ loadings[sample].T).toarray()
    np.fill_diagonal(overlap, 1)
    contrasts = np.linalg.qr(np.ones((len(sample), 1)), mode="complete").Q[:, 1:]
    scales, directions = np.linalg.eigh(contrasts.T @ overlap @ contrasts)
    squares = (values[sample] @ contrasts @ directions) ** 2 + 1e-30
    variances = 1 - _SHARES[:, None] + _SHARES[:, None] * scales
    likelihood = -(np.log(variances).sum(axis=1) + len(scales) * np.log((squares / variances).sum(axis=1))) / 2
    posterior = special.softmax(likelihood + np.log(_SHARES))
    errors = np.sqrt(1 + rooms * _SHARES * mean_overlap / (1 - _SHARES * mean_overlap))
    freedom = variances.sum(axis=1) ** 2 / (variances**2).sum(axis=1)
    width = optimize.brentq(
        lambda width: posterior @ special.stdtr(freedom, width / errors) - 0.975, 0, 13 * errors[-1]
    )
    return float(width / special.stdtrit(rooms - 1, 0.975))


def widened(found: Estimate, factor: float) -> Estimate:
    value = found["value"] or 0.0
    return {key: None if bound is None else value + factor * (bound - value) for key, bound in found.items()}
