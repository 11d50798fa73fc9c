"""A board as the positions of the ones in three one-hot encodings.

They are each cell's exponent, the step between each two neighbours, and each tile's rank among the board's
distinct tiles. The last two are the same for a pattern of small tiles and for its double.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from twenty48.game.boards import MAX_EXPONENT, neighbour_pairs
from twenty48.game.canonical import canonical_symmetry
from twenty48.game.grid import grid_of, lanes_of, load_board
from twenty48.game.jit import inline, kernel, parallel
from twenty48.game.lanes import (
    Lanes,
    add,
    bits,
    both,
    equal,
    greater,
    shuffle,
    splat,
    store,
    subtract,
    where,
)
from twenty48.game.settings import Shape
from twenty48.game.symmetry import transform_one

EXPONENTS, STEPS, RANKS = 16, 10, 10  # classes; larger exponents and lower ranks share the last


class Encoding(NamedTuple):
    """The encoding of boards of one size. It has a column for each cell, each pair, and each cell again."""

    pairs: np.ndarray  # [pairs, 2] neighbouring cells, counted in row order
    starts: np.ndarray  # int32 [columns]: the position of each column's class 0
    size: int  # positions in all
    in_4x4: np.ndarray  # [columns]: the same column in the encoding of 4x4 boards


@cache
def encoding(shape: Shape) -> Encoding:
    pairs, lanes = neighbour_pairs(shape), lanes_of(shape)
    classes = np.repeat([EXPONENTS, STEPS, RANKS], [len(lanes), len(pairs), len(lanes)])
    inside = np.isin(np.arange(16), lanes)
    in_4x4 = np.flatnonzero(np.r_[inside, inside[neighbour_pairs((4, 4))].all(axis=1), inside])
    return Encoding(pairs, (classes.cumsum() - classes).astype(np.int32), int(classes.sum()), in_4x4)


PAIRS, STARTS = encoding((4, 4))[:2]
ACTIVE = len(STARTS)
# The two sides of the first 16 pairs, and of the rest.
_FIRST, _SECOND, _LATER_FIRST, _LATER_SECOND = (
    shuffle(np.resize(PAIRS[part, side], 16)) for part in (slice(16), slice(16, None)) for side in (0, 1)
)


def sparse_features(boards: np.ndarray, canonical: bool) -> np.ndarray:
    """int32 [N, columns] positions in the boards' `encoding`. No two columns share a position."""
    features = np.empty((len(boards), ACTIVE), np.int32)
    parallel(_sparse_features, len(boards), boards, canonical, features, grain=2048)
    own = encoding(boards.shape[1:])
    if len(own.starts) == ACTIVE:
        return features
    return features.take(own.in_4x4, axis=1) + (own.starts - STARTS[own.in_4x4])


@inline
def _at_most(values: Lanes, limit: int) -> Lanes:
    return where(greater(values, splat(limit)), splat(limit), values)


@inline
def _steps(first: Lanes, second: Lanes) -> Lanes:
    """0 to 6 for a difference of -3 to 3 between two tiles, 7 or 8 for one tile, and 9 for none."""
    raised, zero = add(first, splat(3)), splat(0)
    between = both(_at_most(subtract(raised, second), 6), greater(raised, second))
    without_first = where(equal(second, zero), splat(9), splat(8))
    return where(equal(first, zero), without_first, where(equal(second, zero), splat(7), between))


@inline
def _ranks(board: Lanes) -> Lanes:
    ranks = splat(0)
    for exponent in range(1, MAX_EXPONENT + 2):  # an afterstate may have merged two of the largest
        is_there = splat(bits(equal(board, splat(exponent))) != 0)
        ranks = add(ranks, both(is_there, greater(splat(exponent + 1), board)))
    return both(_at_most(ranks, RANKS - 1), greater(board, splat(0)))


@kernel
def _sparse_features(
    start: int, stop: int, boards: np.ndarray, canonical: bool, features: np.ndarray
) -> None:
    classes, grid = np.empty(64, np.uint8), grid_of(boards)
    for i in range(start, stop):
        board = load_board(boards, i)
        if canonical:
            board = transform_one(board, canonical_symmetry(board, grid), grid)
        store(classes, 0, _at_most(board, EXPONENTS - 1))
        store(classes, 1, _steps(_FIRST(board), _SECOND(board)))
        store(classes, 2, _steps(_LATER_FIRST(board), _LATER_SECOND(board)))
        store(classes, 3, _ranks(board))
        for column in range(ACTIVE - 16):
            features[i, column] = STARTS[column] + classes[column]
        for cell in range(16):
            features[i, ACTIVE - 16 + cell] = STARTS[ACTIVE - 16 + cell] + classes[48 + cell]
