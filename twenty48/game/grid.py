"""How a board of any size lies in a register: in the top left of a 4x4 one, whose other lanes hold 0.

So the cell in `row` and `column` is always lane `4 * row + column`. Only kernels can call these functions.
"""

from typing import NamedTuple

import numpy as np

from twenty48.game.jit import inline
from twenty48.game.lanes import Lanes, add, both, either, equal, greater, lane, load, splat, store, where

_LANE = np.arange(16, dtype=np.uint8)
_ROW, _COLUMN = np.divmod(_LANE, 4)


class Grid(NamedTuple):
    """What the rules need to know of a board's size. A kernel makes it once, before its loop."""

    rows: int
    columns: int
    outside: Lanes  # a mask of the lanes that are no cells
    # Orders for `permute` that bring a board back from the bottom of the register, and from its right.
    from_bottom: Lanes
    from_right: Lanes


@inline
def make_grid(rows: int, columns: int) -> Grid:
    outside = either(greater(load(_ROW, 0), splat(rows - 1)), greater(load(_COLUMN, 0), splat(columns - 1)))
    return Grid(rows, columns, outside, _rotation(4 * (4 - rows)), _rotation(4 - columns))


@inline
def grid_of(boards: np.ndarray) -> Grid:
    return make_grid(boards.shape[-2], boards.shape[-1])


@inline
def _rotation(lanes: int) -> Lanes:
    return both(add(load(_LANE, 0), splat(lanes)), splat(15))


@inline
def load_board(boards: np.ndarray, index: int) -> Lanes:
    """From a contiguous array [..., rows, columns]. `index` counts boards."""
    rows, columns = boards.shape[-2], boards.shape[-1]
    if rows * columns == 16:
        return load(boards, index)
    board = splat(0)
    for row in range(rows):
        for column in range(columns):
            tile = boards.flat[(index * rows + row) * columns + column]
            board = where(equal(load(_LANE, 0), splat(4 * row + column)), splat(tile), board)
    return board


@inline
def store_board(boards: np.ndarray, index: int, board: Lanes) -> None:
    rows, columns = boards.shape[-2], boards.shape[-1]
    if rows * columns == 16:
        store(boards, index, board)
        return
    for row in range(rows):
        for column in range(columns):
            boards.flat[(index * rows + row) * columns + column] = lane(board, 4 * row + column)
