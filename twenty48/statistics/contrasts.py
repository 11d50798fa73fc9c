"""Weighted sums of arms' means, with Welch's intervals: no two arms need have the same spread."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

LEVEL = 0.05

Arm = Any  # a key that stands for one, such as its number
Weights = Mapping[Arm, float]


class Mean(NamedTuple):
    """Of one arm's seeds."""

    value: float
    variance: float  # between seeds. NaN for a single one
    seeds: int
    shared: float = 0  # the variance that all seeds share through their games. More seeds cannot lower it


def games_covariance(games: np.ndarray) -> np.ndarray:
    """[seeds, games] -> [seeds, seeds]: the covariance that playing the same games gives the seeds' means."""
    count = games.shape[1]
    centred = games - games.mean(axis=1, keepdims=True)
    return centred @ centred.T / (count * max(1, count - 1))


def mean_of(values: ArrayLike, covariance: np.ndarray | None = None) -> Mean:
    """`values` has one for each seed, or NaN. `covariance` is their `games_covariance`.

    Luck that each seed has for itself is in the variance between them. Luck that they share is not, and seeds
    share it only as far as they make the same moves.
    """
    values = np.asarray(values, float)
    known = np.flatnonzero(~np.isnan(values))
    sample, seeds = values[known].tolist(), len(known)
    if seeds < 2:
        return Mean(sample[0] if sample else math.nan, math.nan, seeds)
    mean = math.fsum(sample) / seeds if min(sample) < max(sample) else sample[0]
    variance = sum((value - mean) ** 2 for value in sample) / (seeds - 1)
    if covariance is None:
        return Mean(mean, variance, seeds)
    pairs = covariance[known][:, known]
    shared = float(pairs.sum() - pairs.trace()) / (seeds * (seeds - 1))
    return Mean(mean, variance, seeds, max(0.0, shared))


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


def contrast(means: Mapping[Arm, Mean], weights: Weights) -> Contrast:
    """If most of the arms have several seeds, one with a single seed is given their largest spread."""
    used = [(weight, means[arm]) for arm, weight in weights.items()]
    value = sum(weight * mean.value for weight, mean in used)
    above, below = (sum(mean.seeds for weight, mean in used if weight * sign > 0) for sign in (1, -1))
    spreads = [mean.variance for _, mean in used if not math.isnan(mean.variance)]
    if 2 * len(spreads) <= len(used) or math.isnan(value):
        return Contrast(value, math.nan, math.nan, (above, below))
    variance = uncertainty = shared = 0.0
    for weight, mean in used:
        part = weight**2 * (max(spreads) if math.isnan(mean.variance) else mean.variance) / mean.seeds
        variance += part
        uncertainty += part**2 / max(1, mean.seeds - 1)
        shared += weight**2 * mean.shared
    # Satterthwaite's, from the seeds alone. If the shared luck counted as known, two seeds that are close by
    # chance would pass for many.
    freedom = variance**2 / uncertainty if uncertainty else above + below - len(used)
    return Contrast(value, math.sqrt(variance + shared), freedom, (above, below))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, which SciPy lacks."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()
