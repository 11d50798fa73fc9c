"""The share of cells that are empty after the spawn."""

import numpy as np

from twenty48.envs.table import Transition
from twenty48.game.jit import hot_kernel, parallel
from twenty48.game.lanes import load
from twenty48.game.rules import count_empty


def term(transition: Transition) -> np.ndarray:
    shares = np.empty(len(transition.boards))
    parallel(_empty, len(shares), transition.boards, shares)
    return shares


@hot_kernel
def _empty(start: int, stop: int, boards: np.ndarray, shares: np.ndarray) -> None:
    for i in range(start, stop):
        shares[i] = count_empty(load(boards, i)) / 16
