"""The canonical orientation: of a board's 8 images, the one with most weight at the top left."""

import numpy as np

from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import Lanes, halves, lane, load
from twenty48.game.symmetry import CELL_ORDER, transform_one

# Falls faster down a column than along a row, so that a chain of large tiles ends up in the top row.
_PULL = np.outer([64, 16, 4, 1], [27, 9, 3, 1]).ravel()
PULL_BY_SYMMETRY = np.array([_PULL[np.argsort(order)] for order in CELL_ORDER], np.int64).T.copy()


@inline
def canonical_symmetry(board: Lanes) -> int:
    best, most = 0, -1
    for symmetry in range(8):
        weight = 0
        for cell in range(16):
            weight += PULL_BY_SYMMETRY[cell, symmetry] << lane(board, cell)
        # Ties go by content, so that all 8 images of a board agree.
        if weight == most and halves(transform_one(board, symmetry)) > halves(transform_one(board, best)):
            best = symmetry
        if weight > most:
            best, most = symmetry, weight
    return best


@kernel
def canonical_symmetries(boards: np.ndarray) -> np.ndarray:
    """For each board, the symmetry that takes it to its canonical orientation."""
    symmetries = np.empty(len(boards), np.int64)
    for i in range(len(boards)):
        symmetries[i] = canonical_symmetry(load(boards, i))
    return symmetries
