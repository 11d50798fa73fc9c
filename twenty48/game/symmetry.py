"""The symmetries of a board. They have the same numbers, 0 to 7, on boards of every size. 0 is the identity.

A board that is not square has only the four that keep its rows as rows.
"""

import numpy as np

from twenty48.game.grid import Grid, grid_of, lanes_of, load_board, store_board
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import Lanes, load, permute
from twenty48.game.settings import SHAPES, Shape


def symmetries_of(shape: Shape) -> np.ndarray:
    return np.arange(8) if shape[0] == shape[1] else np.array([0, 2, 5, 7])


def cell_orders(shape: Shape) -> np.ndarray:
    """[each of `symmetries_of(shape)`, cell of the image] -> cell of the original, in row order."""
    cells = np.arange(shape[0] * shape[1]).reshape(shape)
    images = [np.rot90(image, turns).ravel() for image in (cells, cells.T) for turns in range(4)]
    return np.array(images)[symmetries_of(shape)]


def _lane_orders() -> np.ndarray:
    orders = np.tile(np.arange(16, dtype=np.uint8), (5, 5, 8, 1))
    for rows, columns in SHAPES:
        lanes = lanes_of((rows, columns))
        orders[rows, columns][np.ix_(symmetries_of((rows, columns)), lanes)] = lanes[
            cell_orders((rows, columns))
        ]
    return orders


# [rows, columns, symmetry, lane of the transformed board] -> lane of the original.
# A symmetry that the board lacks is the identity here, so kernels can always try all 8.
LANE_ORDERS = _lane_orders()
CELL_ORDER = LANE_ORDERS[4, 4]
INVERSE = np.array([CELL_ORDER.tolist().index(np.argsort(order).tolist()) for order in CELL_ORDER])


def _transformed_moves(order: np.ndarray) -> list[int]:
    offsets = [-4, 4, -1, 1]  # from a cell to its neighbour up, down, left and right
    place = np.argsort(order)
    return [offsets.index(place[5 + offset] - place[5]) for offset in offsets]


# [symmetry, move on the original] -> the same move on the transformed board
TRANSFORMED_MOVE = np.array([_transformed_moves(order) for order in CELL_ORDER])


@inline
def transform_one(board: Lanes, symmetry: int, grid: Grid) -> Lanes:
    return permute(board, load(LANE_ORDERS, (5 * grid.rows + grid.columns) * 8 + symmetry))


def transform(boards: np.ndarray, symmetries: np.ndarray | int) -> np.ndarray:
    """Boards [N, rows, columns], each under its symmetry."""
    rows, columns = boards.shape[1:]
    if rows != columns and not np.isin(symmetries, own := symmetries_of((rows, columns))).all():
        raise ValueError(f"a {rows}x{columns} board has only the symmetries {own.tolist()}")
    return _transformed(boards, np.broadcast_to(symmetries, len(boards)).astype(np.int64))


def transform_per_move(values: np.ndarray, symmetries: np.ndarray | int) -> np.ndarray:
    """Values [N, 4] of each move, reordered to fit the transformed boards."""
    original = np.broadcast_to(TRANSFORMED_MOVE[INVERSE[symmetries]], values.shape)
    return np.take_along_axis(values, original, axis=1)


@kernel
def _transformed(boards: np.ndarray, symmetries: np.ndarray) -> np.ndarray:
    transformed, grid = np.empty_like(boards), grid_of(boards)
    for i in range(len(boards)):
        store_board(transformed, i, transform_one(load_board(boards, i), symmetries[i] & 7, grid))
    return transformed
