"""Summaries that one odd seed hardly moves."""

import numpy as np
from numpy.typing import ArrayLike

FEWEST_SEEDS = 8


def interquartile_mean(values: ArrayLike) -> float:
    from scipy import stats  # slow to import

    return float(stats.trim_mean(values, 0.25))


def probability_of_improvement(values: ArrayLike, baseline: ArrayLike) -> float:
    """That a random seed is above a random seed of the baseline. A tie counts half."""
    from scipy import stats

    return float(stats.mannwhitneyu(values, baseline).statistic / (np.size(values) * np.size(baseline)))
