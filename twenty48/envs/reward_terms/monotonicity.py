"""The share of neighbour pairs that follow their row's or column's main direction, after the spawn."""

import numpy as np

from twenty48.envs.table import Transition
from twenty48.game.jit import hot_kernel, inline, parallel


def term(transition: Transition) -> np.ndarray:
    shares = np.empty(len(transition.boards))
    parallel(_monotonicity, len(shares), transition.boards, shares)
    return shares


@inline
def _ordered_pairs(a: int, b: int, c: int, d: int) -> int:
    return max((a <= b) + (b <= c) + (c <= d), (a >= b) + (b >= c) + (c >= d))


@hot_kernel
def _monotonicity(start: int, stop: int, boards: np.ndarray, shares: np.ndarray) -> None:
    for i in range(start, stop):
        board, pairs = boards[i], 0
        for k in range(4):
            pairs += _ordered_pairs(board[k, 0], board[k, 1], board[k, 2], board[k, 3])
            pairs += _ordered_pairs(board[0, k], board[1, k], board[2, k], board[3, k])
        shares[i] = pairs / 24
