"""The shipped reward terms. Each gives a number for each game, and is named in core/names.py."""

import numpy as np

from twenty48.envs.table import Transition
from twenty48.game.canonical import canonical_symmetry
from twenty48.game.grid import grid_of, load_board
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import Lanes, bits, count_bits, greater, lane, shuffle, splat
from twenty48.game.rules import count_empty, empty_cells
from twenty48.game.symmetry import transform_one

_SMALL = 5  # the exponent up to which tiles may lie anywhere
_to_the_right, _below = (shuffle(np.minimum(np.arange(16) + step, 16)) for step in (1, 4))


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
    counts, grid = np.empty(len(boards)), grid_of(boards)
    for i in range(len(boards)):
        counts[i] = count_empty(load_board(boards, i), grid)
    counts /= grid.rows * grid.columns
    return counts


@inline
def _against_the_trend(board: Lanes, neighbours: Lanes, pairs: int, line: int, shift: int) -> int:
    """Over four lines, the rises or the falls, whichever are fewer. `pairs` and `line` have a bit a lane."""
    rises, falls, count = (
        bits(greater(neighbours, board)) & pairs,
        bits(greater(board, neighbours)) & pairs,
        0,
    )
    for k in range(4):
        count += min(count_bits(rises & line << k * shift), count_bits(falls & line << k * shift))
    return count


@kernel
def _monotonicity(boards: np.ndarray) -> np.ndarray:
    shares, cells = np.empty(len(boards)), bits(empty_cells(splat(0), grid_of(boards)))
    in_rows, in_columns = cells >> 1 & 0x7777, cells >> 4  # the cells that have a next one
    pairs = count_bits(in_rows) + count_bits(in_columns)
    for i in range(len(boards)):
        board = load_board(boards, i)
        against = _against_the_trend(board, _to_the_right(board), in_rows, 0x000F, 4)
        against += _against_the_trend(board, _below(board), in_columns, 0x1111, 1)
        shares[i] = (pairs - against) / pairs
    return shares


@kernel
def _edge(boards: np.ndarray) -> np.ndarray:
    outranked, grid = np.zeros(len(boards), np.int64), grid_of(boards)
    for i in range(len(boards)):
        board = load_board(boards, i)
        board = transform_one(board, canonical_symmetry(board, grid), grid)
        for cell in range(grid.columns):
            outranked[i] += bits(greater(board, splat(max(lane(board, cell), _SMALL)))) >> cell != 0
    return -outranked / grid.columns
