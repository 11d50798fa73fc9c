"""The canonical orientation: of a board's 8 images, the one with most weight at the top left."""

import numpy as np

from twenty48.game.jit import hot_kernel, inline, parallel
from twenty48.game.lanes import Lanes, count_bits, halves, lane, load
from twenty48.game.symmetry import CELL_ORDER, transform_one

# Falls faster down a column than along a row, so that a chain of large tiles ends up in the top row.
_PULL = np.outer([64, 16, 4, 1], [27, 9, 3, 1]).ravel()
PULL_BY_SYMMETRY = np.array([_PULL[np.argsort(order)] for order in CELL_ORDER], np.int64).T.copy()


@inline
def canonical_symmetry(board: Lanes) -> int:
    w0 = w1 = w2 = w3 = w4 = w5 = w6 = w7 = 0
    for cell in range(16):
        up, pull = lane(board, cell), PULL_BY_SYMMETRY[cell]
        w0, w1, w2, w3 = (
            w0 + (pull[0] << up),
            w1 + (pull[1] << up),
            w2 + (pull[2] << up),
            w3 + (pull[3] << up),
        )
        w4, w5, w6, w7 = (
            w4 + (pull[4] << up),
            w5 + (pull[5] << up),
            w6 + (pull[6] << up),
            w7 + (pull[7] << up),
        )
    most, heaviest = max(w0, w1, w2, w3, w4, w5, w6, w7), 0
    for symmetry, weight in enumerate((w0, w1, w2, w3, w4, w5, w6, w7)):
        heaviest |= (weight == most) << symmetry
    best = count_bits((heaviest & -heaviest) - 1)
    if heaviest != 1 << best:  # ties go by content, so that all 8 images of a board agree
        for other in range(best + 1, 8):
            if heaviest >> other & 1 and halves(transform_one(board, other)) > halves(
                transform_one(board, best)
            ):
                best = other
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
