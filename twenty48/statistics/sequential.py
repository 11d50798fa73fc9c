"""Group-sequential plans: when to look, and how strict each look must be."""

import math
from functools import cache

import numpy as np
from scipy import special

_GROWTH = 4 / 3
_POINTS = 401  # of the grid over which the paths are integrated
# The levels are exact for normal statistics. Few seeds, or some stuck ones, make the looks err more often.
_SPENT = 0.75


def looks(first: int, most: int) -> list[int]:
    """The numbers of seeds at which verdicts are drawn."""
    counts = [first]
    while counts[-1] < most:
        following = math.ceil(counts[-1] * _GROWTH)
        counts.append(most if following + (following - counts[-1]) / 2 > most else following)
    return counts


def look_levels(counts: tuple[int, ...], level: float) -> tuple[float, ...]:
    """Each look's two-sided level, such that the chance of an error at any of them is at most `level`."""
    return spend(counts, level * _SPENT) if counts[1:] else (level,)


@cache
def spend(counts: tuple[int, ...], level: float) -> tuple[float, ...]:
    """Lan and DeMets's method, spending the level in proportion to the seeds.

    It follows the density of the sum of the seeds' differences, among the paths that no look has stopped.
    """
    sums, mass, before, levels = np.zeros(1), np.ones(1), 0, []
    for count in counts:
        spread, due = math.sqrt(count - before), level * (count - before) / counts[-1]
        low, high = 0.0, 10 * math.sqrt(count)
        for _ in range(50):
            bound = (low + high) / 2
            crossing = 2 * mass @ special.ndtr((sums - bound) / spread)
            low, high = (bound, high) if crossing > due else (low, bound)
        levels.append(2 * float(special.ndtr(-bound / math.sqrt(count))))
        edges = np.linspace(-bound, bound, _POINTS + 1)
        mass = np.diff(special.ndtr((edges[:, None] - sums) / spread), axis=0) @ mass
        sums, before = (edges[:-1] + edges[1:]) / 2, count
    return tuple(levels)
