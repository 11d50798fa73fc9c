"""The shipped reward terms. Each gives a number for each game, and is named in core/names.py."""

import numpy as np

from twenty48.envs.table import Transition
from twenty48.game.canonical import canonical_symmetry
from twenty48.game.grid import grid_of, load_board
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import bits, greater, lane, splat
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
    grid = grid_of(boards)
    return np.array([count_empty(load_board(boards, i), grid) / boards[i].size for i in range(len(boards))])


@inline
def _ordered_pairs(line: np.ndarray) -> int:
    rising = falling = 0
    for k in range(len(line) - 1):
        rising, falling = rising + (line[k] <= line[k + 1]), falling + (line[k] >= line[k + 1])
    return max(rising, falling)


@kernel
def _monotonicity(boards: np.ndarray) -> np.ndarray:
    count, rows, columns = boards.shape
    pairs = np.zeros(count)
    for i in range(count):
        for row in range(rows):
            pairs[i] += _ordered_pairs(boards[i, row])
        for column in range(columns):
            pairs[i] += _ordered_pairs(boards[i, :, column])
    return pairs / (rows * (columns - 1) + columns * (rows - 1))


@kernel
def _edge(boards: np.ndarray) -> np.ndarray:
    outranked, grid = np.zeros(len(boards), np.int64), grid_of(boards)
    for i in range(len(boards)):
        board = load_board(boards, i)
        board = transform_one(board, canonical_symmetry(board, grid), grid)
        for cell in range(grid.columns):
            outranked[i] += bits(greater(board, splat(max(lane(board, cell), _SMALL)))) >> cell != 0
    return -outranked / grid.columns
