"""Summaries that one odd seed hardly moves, within one game and across several.

Across games, an arm's scores are [games, seeds], with NaN for a missing seed. Each game weighs the same.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from twenty48.statistics.contrasts import Contrast, Mean, contrast

FEWEST_SEEDS = 8


def interquartile_mean(scores: ArrayLike) -> float:
    """The mean of the middle half. A score that straddles a quartile counts in part."""
    values, shares = _distribution(scores)
    return float(2 * values @ np.diff(shares.clip(0.25, 0.75), prepend=0.25))


def performance_profile(scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The scores in rising order, and the share of runs above each."""
    values, shares = _distribution(scores)
    return values, (1 - shares).clip(0)


def probability_of_improvement(values: ArrayLike, baseline: ArrayLike, better: int = 1) -> float:
    """That a random seed beats one of the baseline's. `better` is -1 if less is. A tie counts half."""
    wins = np.sign(np.subtract.outer(values, baseline)) * (better or 1)
    return float(wins.mean() + 1) / 2


def normalised(scores: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """As shares of the baseline's mean in each game."""
    return scores / np.nanmean(baseline, axis=1, keepdims=True)


def gain_across_games(scores: np.ndarray, baseline: np.ndarray) -> Contrast:
    """The interquartile mean of an arm's normalised scores, less that of the baseline's.

    Its error is the jackknife's, so it includes the baseline's luck in the normalisation. With few seeds a
    bootstrap's intervals would be far too narrow.
    """

    def gain(ours: np.ndarray, theirs: np.ndarray) -> float:
        return interquartile_mean(normalised(ours, theirs)) - interquartile_mean(normalised(theirs, theirs))

    sides = {
        "arm": _jackknife(lambda rest: gain(rest, baseline), scores),
        "baseline": _jackknife(lambda rest: gain(scores, rest), baseline),
    }
    return contrast(sides, {"arm": 1, "baseline": -1})._replace(value=gain(scores, baseline))


def _distribution(scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The scores in rising order, and the share of runs up to each."""
    scores = np.atleast_2d(np.asarray(scores, float))
    known = ~np.isnan(scores)
    weights = known / known.sum(axis=1, keepdims=True) / len(scores)
    order = np.argsort(scores[known])
    return scores[known][order], weights[known][order].cumsum()


def _jackknife(statistic: Callable[[np.ndarray], float], scores: np.ndarray) -> Mean:
    """A mean of 0 with the statistic's error. A seed leaves all games at once: its run may play several."""
    count, fewest = scores.shape[1], int((~np.isnan(scores)).sum(axis=1).min())
    if fewest < 2:
        return Mean(0, np.nan, fewest)
    without = [statistic(np.delete(scores, seed, axis=1)) for seed in range(count)]
    return Mean(0, float((count - 1) * np.var(without) * fewest), fewest)
