"""The shipped reward terms. Each gives a number for each game, and is named in core/names.py."""

import numpy as np

from twenty48.envs.table import Transition
from twenty48.game.canonical import canonical_symmetry
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import bits, greater, lane, load, splat
from twenty48.game.rules import count_empty
from twenty48.game.symmetry import transform_one

_SMALL = 5  # the exponent up to which tiles may lie anywhere


def score(transition: Transition) -> np.ndarray:
    """The move's score gain."""
    return transition.gains


def merge(transition: Transition) -> np.ndarray:
    """log2 of the move's score gain, or 0 without a merge."""
    return np.log2(np.maximum(transition.gains, 1))


def merge_squared(transition: Transition) -> np.ndarray:
    """It favours large merges."""
    return np.square(merge(transition))


def survival(transition: Transition) -> np.ndarray:
    return np.ones(len(transition.gains))


def game_over(transition: Transition) -> np.ndarray:
    return np.where(transition.over, -1.0, 0.0)


def empty(transition: Transition) -> np.ndarray:
    """The share of cells that are empty after the spawn."""
    return _empty(transition.boards)


def monotonicity(transition: Transition) -> np.ndarray:
    """The share of neighbour pairs that follow their row's or column's main direction, after the spawn."""
    return _monotonicity(transition.boards)


def edge(transition: Transition) -> np.ndarray:
    """Minus the share of an edge's cells that lack the tile of their rank, from the corner's down."""
    return _edge(transition.boards)


@kernel
def _empty(boards: np.ndarray) -> np.ndarray:
    return np.array([count_empty(load(boards, i)) / 16 for i in range(len(boards))])


@inline
def _ordered_pairs(a: int, b: int, c: int, d: int) -> int:
    return max((a <= b) + (b <= c) + (c <= d), (a >= b) + (b >= c) + (c >= d))


@kernel
def _monotonicity(boards: np.ndarray) -> np.ndarray:
    pairs = np.zeros(len(boards))
    for i, board in enumerate(boards):
        for k in range(4):
            pairs[i] += _ordered_pairs(board[k, 0], board[k, 1], board[k, 2], board[k, 3])
            pairs[i] += _ordered_pairs(board[0, k], board[1, k], board[2, k], board[3, k])
    return pairs / 24


@kernel
def _edge(boards: np.ndarray) -> np.ndarray:
    outranked = np.zeros(len(boards), np.int64)
    for i in range(len(boards)):
        board = transform_one(load(boards, i), canonical_symmetry(load(boards, i)))
        for cell in range(4):
            outranked[i] += bits(greater(board, splat(max(lane(board, cell), _SMALL)))) >> cell != 0
    return -outranked / 4
