"""Tile downgrading: the same moves merge the same tiles, on a board that a learned value knows far better."""

import numpy as np

from twenty48.game.grid import load_board, store_board
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import Lanes, add, bits, equal, greater, largest, splat


@inline
def downgrade(board: Lanes, exponent: int) -> Lanes:
    """Halve every tile above the largest missing one, until none has `exponent` or none can be halved."""
    while largest(board) >= exponent:
        missing = largest(board)
        while missing > 0 and bits(equal(board, splat(missing))):
            missing -= 1
        if missing <= 2:  # a halved tile must not come to equal one that spawns
            break
        board = add(board, greater(board, splat(missing)))  # a mask is -1
    return board


@kernel
def downgraded(boards: np.ndarray, exponent: int) -> np.ndarray:
    result = np.empty_like(boards)
    for i in range(len(boards)):
        store_board(result, i, downgrade(load_board(boards, i), exponent))
    return result
