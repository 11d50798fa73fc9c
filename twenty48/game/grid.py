"""How a board of any size lies in a register: in the top left of a 4x4 one, whose other lanes hold 0.

So the cell in `row` and `column` is always lane `4 * row + column`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from twenty48.game.jit import inline
from twenty48.game.lanes import Lanes, load, load_bytes, permute, store, store_bytes
from twenty48.game.settings import SHAPES, Shape


class Grid(NamedTuple):
    """What the rules need to know of a board's size. A kernel makes it once, before its loop."""

    rows: int
    columns: int
    outside: Lanes  # a mask of the lanes that are no cells
    # Moves down and right meet those lanes first. There, `slide_all` puts tiles that merge with nothing.
    outer_wall: Lanes
    inner_wall: Lanes


def lanes_of(shape: Shape) -> np.ndarray:
    """The lane of each cell, in row order."""
    return np.arange(16).reshape(4, 4)[: shape[0], : shape[1]].ravel()


def _tables() -> np.ndarray:
    outside, outer_wall, inner_wall, spread, packed = tables = np.zeros((5, 5, 5, 16), np.uint8)
    for shape in SHAPES:
        lanes, lengths = lanes_of(shape), np.repeat([4, shape[0], 4, shape[1]], 4)
        outside[shape] = np.where(np.isin(np.arange(16), lanes), 0, 255)
        outer_wall[shape], inner_wall[shape] = 64 * (lengths < 4), 128 * (lengths < 3)
        packed[shape] = np.r_[lanes, np.flatnonzero(outside[shape])]
        spread[shape] = np.argsort(packed[shape])
    return tables


# Each is [rows, columns, 16]. The last two take bytes from an array's order to the register's, and back.
_OUTSIDE, _OUTER_WALL, _INNER_WALL, _SPREAD, _PACKED = _tables()


@inline
def make_grid(rows: int, columns: int) -> Grid:
    size = 5 * rows + columns
    return Grid(rows, columns, load(_OUTSIDE, size), load(_OUTER_WALL, size), load(_INNER_WALL, size))


@inline
def grid_of(boards: np.ndarray) -> Grid:
    return make_grid(boards.shape[-2], boards.shape[-1])


def sized[Function: Callable[..., Any]](function: Function) -> Function:
    """`inline`, for a hot loop whose first argument is a grid. It gets a copy for 4x4, which is quicker."""
    loop = inline(function)

    def choose(grid: Grid, *arguments: Any) -> Any:
        if grid.rows == 4 and grid.columns == 4:
            return loop(make_grid(4, 4), *arguments)
        return loop(grid, *arguments)

    return inline(choose)  # type: ignore[return-value]


@inline
def load_board(boards: np.ndarray, index: int) -> Lanes:
    """From a contiguous array [..., rows, columns]. `index` counts boards."""
    rows, columns = boards.shape[-2], boards.shape[-1]
    cells = rows * columns
    if cells == 16:
        return load(boards, index)
    return permute(load_bytes(boards, index * cells, cells), load(_SPREAD, 5 * rows + columns))


@inline
def store_board(boards: np.ndarray, index: int, board: Lanes) -> None:
    rows, columns = boards.shape[-2], boards.shape[-1]
    cells = rows * columns
    if cells == 16:
        store(boards, index, board)
    else:
        store_bytes(boards, index * cells, cells, permute(board, load(_PACKED, 5 * rows + columns)))
