"""Summaries that one odd seed hardly moves."""

import numpy as np
from numpy.typing import ArrayLike

FEWEST_SEEDS = 8


def interquartile_mean(values: ArrayLike) -> float:
    from scipy import stats  # slow to import

    return float(stats.trim_mean(values, 0.25))


def probability_of_improvement(values: ArrayLike, baseline: ArrayLike, better: int = 1) -> float:
    """That a random seed beats one of the baseline's. `better` is -1 if less is. A tie counts half."""
    wins = np.sign(np.subtract.outer(values, baseline)) * (better or 1)
    return float(wins.mean() + 1) / 2
