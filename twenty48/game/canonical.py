"""The canonical orientation: of a board's images, the one with most weight at the top left."""

import numpy as np

from twenty48.game.grid import Grid, grid_of, load_board
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import Lanes, halves, lane
from twenty48.game.symmetry import LANE_ORDERS, transform_one

# Falls faster down a column than along a row, so that a chain of large tiles ends up in the top row.
PULL = np.outer([64, 16, 4, 1], [27, 9, 3, 1])
# [rows, columns, lane, symmetry]
_PULLS = PULL.ravel()[np.argsort(LANE_ORDERS)].swapaxes(2, 3).astype(np.int64, order="C")


@inline
def canonical_symmetry(board: Lanes, grid: Grid) -> int:
    best, most = 0, -1
    for symmetry in range(8):
        weight = 0
        for cell in range(16):
            weight += _PULLS[grid.rows, grid.columns, cell, symmetry] << lane(board, cell)
        # Ties go by content, so that all images of a board agree.
        if weight == most:
            image, leader = transform_one(board, symmetry, grid), transform_one(board, best, grid)
            best = symmetry if halves(image) > halves(leader) else best
        if weight > most:
            best, most = symmetry, weight
    return best


@kernel
def canonical_symmetries(boards: np.ndarray) -> np.ndarray:
    """For each board, the symmetry that takes it to its canonical orientation."""
    symmetries, grid = np.empty(len(boards), np.int64), grid_of(boards)
    for i in range(len(boards)):
        symmetries[i] = canonical_symmetry(load_board(boards, i), grid)
    return symmetries
