"""A board as the positions of the ones in three one-hot encodings.

They are each cell's exponent, the step between each two neighbours, and each tile's rank among the board's
distinct tiles. The last two are the same for a pattern of small tiles and for its double.
"""

import numpy as np

from twenty48.game.canonical import canonical_symmetry
from twenty48.game.jit import hot_kernel, parallel
from twenty48.game.lanes import count_bits, lane, load
from twenty48.game.symmetry import transform_one

EXPONENTS, STEPS, RANKS = 16, 10, 10  # classes; larger exponents and lower ranks share the last
PAIRS = np.array([(c, c + 1) for c in range(16) if c % 4 < 3] + [(c, c + 4) for c in range(12)])
STEP_START = 16 * EXPONENTS
RANK_START = STEP_START + len(PAIRS) * STEPS

ACTIVE = 16 + len(PAIRS) + 16
FEATURES = RANK_START + 16 * RANKS


def _step_class(first: int, second: int) -> int:
    if first and second:
        return 3 + max(-3, min(3, first - second))
    return 7 if first else 8 if second else 9


STEP_CLASS = np.array([[_step_class(a, b) for b in range(32)] for a in range(32)], np.uint8)


def sparse_features(boards: np.ndarray, canonical: bool) -> np.ndarray:
    """int32 [N, ACTIVE] positions below FEATURES. No two columns share a position."""
    features = np.empty((len(boards), ACTIVE), np.int32)
    parallel(_sparse_features, len(boards), boards, canonical, features, grain=2048)
    return features


@hot_kernel
def _sparse_features(
    start: int, stop: int, boards: np.ndarray, canonical: bool, features: np.ndarray
) -> None:
    for i in range(start, stop):
        board, row = load(boards, i), features[i]
        if canonical:
            board = transform_one(board, canonical_symmetry(board))
        present = 0
        for cell in range(16):
            present |= 1 << lane(board, cell)
        for cell in range(16):
            exponent = lane(board, cell)
            rank = min(count_bits(present >> exponent), RANKS - 1) if exponent else 0
            row[cell] = cell * EXPONENTS + min(exponent, EXPONENTS - 1)
            row[ACTIVE - 16 + cell] = RANK_START + cell * RANKS + rank
        for pair in range(len(PAIRS)):
            step = STEP_CLASS[lane(board, PAIRS[pair, 0]), lane(board, PAIRS[pair, 1])]
            row[16 + pair] = STEP_START + pair * STEPS + step
