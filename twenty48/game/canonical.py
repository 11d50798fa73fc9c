"""The canonical orientation: of a board's 8 images, the one with most weight at the top left."""

import numpy as np

from twenty48.game.jit import hot_kernel, inline, parallel
from twenty48.game.lanes import Lanes, halves, lane, load
from twenty48.game.symmetry import CELL_ORDER, transform_one

# Falls faster down a column than along a row, so that a chain of large tiles ends up in the top row.
_PULL = np.outer([64, 16, 4, 1], [27, 9, 3, 1]).ravel()
PULL_BY_SYMMETRY = np.array([_PULL[np.argsort(order)] for order in CELL_ORDER], np.int32).T.copy()


@inline
def canonical_symmetry(board: Lanes) -> int:
    w0 = w1 = w2 = w3 = w4 = w5 = w6 = w7 = 0
    for cell in range(16):
        tile, pull = 1 << lane(board, cell), PULL_BY_SYMMETRY[cell]
        w0, w1, w2, w3 = w0 + tile * pull[0], w1 + tile * pull[1], w2 + tile * pull[2], w3 + tile * pull[3]
        w4, w5, w6, w7 = w4 + tile * pull[4], w5 + tile * pull[5], w6 + tile * pull[6], w7 + tile * pull[7]
    most = max(w0, w1, w2, w3, w4, w5, w6, w7)
    best = -1
    for symmetry, weight in enumerate((w0, w1, w2, w3, w4, w5, w6, w7)):
        # Ties go by content, so that all 8 images of a board agree.
        if weight == most and (
            best < 0 or halves(transform_one(board, symmetry)) > halves(transform_one(board, best))
        ):
            best = symmetry
    return best


def canonical_symmetries(boards: np.ndarray) -> np.ndarray:
    """For each board, the symmetry that takes it to its canonical orientation."""
    symmetries = np.empty(len(boards), np.int64)
    parallel(_canonical_symmetries, len(boards), boards, symmetries)
    return symmetries


@hot_kernel
def _canonical_symmetries(start: int, stop: int, boards: np.ndarray, symmetries: np.ndarray) -> None:
    for i in range(start, stop):
        symmetries[i] = canonical_symmetry(load(boards, i))
