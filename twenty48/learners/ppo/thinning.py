"""Learning from a weighted part of a minibatch: most moves of a long game are safe, and teach nothing."""

from typing import NamedTuple

import numpy as np

_FOR_THE_CRITIC = 0.3  # its pull, which a sure move has too, beside the actor's of 1 - the move's probability
_EVEN = 0.15  # of the chances are spread evenly: the entropy bonus pulls without any advantage


class Drawn(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray  # 1 / each row's chance, so that a weighted sum is an unbiased one of all rows


def draw_rows(advantages: np.ndarray, log_probs: np.ndarray, share: float, uniform: float) -> Drawn:
    """At most about `share` of the rows, each with a chance that follows the size of its gradient."""
    count = len(advantages)
    sizes = abs(advantages - advantages.mean(dtype=float)) * (_FOR_THE_CRITIC - np.expm1(log_probs))
    sizes /= sizes.mean() or 1
    chances = np.minimum(1, np.maximum(2 / count, share * (_EVEN + (1 - _EVEN) * sizes)))
    # Systematic sampling: the count hardly varies, and is never 0.
    rows = np.flatnonzero(np.diff(np.floor(uniform + chances.cumsum()), prepend=0))
    return Drawn(rows, 1 / chances[rows])


def all_rows(count: int) -> Drawn:
    return Drawn(np.arange(count), np.ones(count))
