"""The 8 symmetries of the board. Symmetry 0 is the identity."""

import numpy as np

from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import Lanes, load, permute, store

_GRID = np.arange(16, dtype=np.uint8).reshape(4, 4)

# [symmetry, cell of the transformed board] -> cell of the original
CELL_ORDER = np.array([np.rot90(grid, turns).ravel() for grid in (_GRID, _GRID.T) for turns in range(4)])
INVERSE = np.array([CELL_ORDER.tolist().index(np.argsort(order).tolist()) for order in CELL_ORDER])


def _transformed_moves(order: np.ndarray) -> list[int]:
    offsets = [-4, 4, -1, 1]  # from a cell to its neighbour up, down, left and right
    place = np.argsort(order)
    return [offsets.index(place[5 + offset] - place[5]) for offset in offsets]


# [symmetry, move on the original] -> the same move on the transformed board
TRANSFORMED_MOVE = np.array([_transformed_moves(order) for order in CELL_ORDER])


@inline
def transform_one(board: Lanes, symmetry: int) -> Lanes:
    return permute(board, load(CELL_ORDER, symmetry))


def transform(boards: np.ndarray, symmetries: np.ndarray | int) -> np.ndarray:
    """Boards [N, 4, 4], each under its symmetry."""
    return _transformed(boards, np.broadcast_to(symmetries, len(boards)).astype(np.int64))


def transform_per_move(values: np.ndarray, symmetries: np.ndarray | int) -> np.ndarray:
    """Values [N, 4] of each move, reordered to fit the transformed boards."""
    original = np.broadcast_to(TRANSFORMED_MOVE[INVERSE[symmetries]], values.shape)
    return np.take_along_axis(values, original, axis=1)


@kernel
def _transformed(boards: np.ndarray, symmetries: np.ndarray) -> np.ndarray:
    transformed = np.empty_like(boards)
    for i in range(len(boards)):
        store(transformed, i, transform_one(load(boards, i), symmetries[i] & 7))
    return transformed
