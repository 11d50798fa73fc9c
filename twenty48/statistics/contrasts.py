"""Weighted sums of arms' means, with Welch's intervals: no two arms need have the same spread."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

LEVEL = 0.05

Weights = Mapping[int, float]  # by the arm's number


class Mean(NamedTuple):
    """Of one arm's seeds."""

    value: float
    variance: float  # between seeds. NaN for a single one
    seeds: int
    shared: float = 0  # the variance that is the same for all seeds, so that more of them cannot lower it


def mean_of(values: ArrayLike, noise: float = 0) -> Mean:
    """`noise` is the variance that its games give one seed's value.

    All seeds play the same games. If they differ less than the games alone would make them, they play alike,
    and the rest of that noise is shared.
    """
    sample = [value for value in np.asarray(values, float).tolist() if not math.isnan(value)]
    if len(sample) < 2:
        return Mean(sample[0] if sample else math.nan, math.nan, len(sample))
    mean = math.fsum(sample) / len(sample) if min(sample) < max(sample) else sample[0]
    variance = sum((value - mean) ** 2 for value in sample) / (len(sample) - 1)
    return Mean(mean, variance, len(sample), max(0.0, noise - variance))


class Contrast(NamedTuple):
    value: float
    error: float  # NaN if the seeds give none
    freedom: float
    sides: tuple[int, int]  # the runs with a weight above 0, and below

    def interval(self, level: float = LEVEL) -> tuple[float, float] | None:
        """It misses the truth with probability `level`."""
        if math.isnan(self.error):
            return None
        reach = -float(special.stdtrit(self.freedom, level / 2)) * self.error
        return self.value - reach, self.value + reach

    @property
    def p(self) -> float:
        """Two-sided, against 0."""
        if self.error == 0:  # all alike on either side: the chance of such a split, were the sides the same
            return min(1, 2 / math.comb(sum(self.sides), self.sides[0])) if self.value else 1.0
        return 2 * float(special.stdtr(self.freedom, -abs(self.value) / self.error))


def contrast(means: Sequence[Mean] | Mapping[int, Mean], weights: Weights) -> Contrast:
    """If most of the arms have several seeds, one with a single seed is given their largest spread."""
    used = [(weight, means[arm]) for arm, weight in weights.items()]
    value = sum(weight * mean.value for weight, mean in used)
    above, below = (sum(mean.seeds for weight, mean in used if weight * sign > 0) for sign in (1, -1))
    spreads = [mean.variance for _, mean in used if mean.seeds > 1]
    if 2 * len(spreads) <= len(used) or math.isnan(value):
        return Contrast(value, math.nan, math.nan, (above, below))
    variance = uncertainty = 0.0
    for weight, mean in used:
        part = weight**2 * (mean.variance if mean.seeds > 1 else max(spreads)) / mean.seeds
        variance += part + weight**2 * mean.shared
        uncertainty += part**2 / max(1, mean.seeds - 1)
    freedom = min(variance**2 / uncertainty, 1e6) if uncertainty else 1e6  # Satterthwaite's
    return Contrast(value, math.sqrt(variance), freedom, (above, below))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, which SciPy lacks."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()
