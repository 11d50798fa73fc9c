"""Boards as users pass them: [rows, columns] tile exponents, 0 for an empty cell."""

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core.errors import InputError
from twenty48.game.settings import SHAPES, STANDARD, Game, Shape

MOVES = ("UP", "DOWN", "LEFT", "RIGHT")
MAX_EXPONENT = 17  # 131072
_EXPONENTS = frozenset(range(MAX_EXPONENT + 1))
_EXPONENT_BYTES = bytes(_EXPONENTS)


def as_board(board: ArrayLike, game: Game | None = None) -> np.ndarray:
    """One checked board, as uint8 [rows, columns]: of `game`, or of any size."""
    array = _as_numbers(board)
    if not _fits(array.shape, game):
        raise InputError(f"a board must have shape {_wanted(game)}, not {array.shape}")
    return _as_exponents(array)


def as_boards(boards: ArrayLike, game: Game | None = None) -> np.ndarray:
    """Checked boards, as contiguous uint8 [N, rows, columns]: the form that every kernel takes."""
    array = _as_numbers(boards)
    if not _fits(array.shape[1:], game):
        hint = ": put a single board in a list" if _fits(array.shape, game) else ""
        raise InputError(f"boards must have shape {_wanted(game, 'N, ')}, not {array.shape}{hint}")
    return _as_exponents(array)


def sample_boards(count: int, game: Game = STANDARD) -> np.ndarray:
    """Playable boards to try a part on."""
    boards = np.random.default_rng(0).integers(min(9, game.cells), size=(count, *game.shape), dtype=np.uint8)
    boards[:, 1, 1], boards[:, 1, 2 % game.columns] = 0, 1
    return boards


def neighbour_pairs(shape: Shape) -> np.ndarray:
    """[pairs, 2] cells, counted in row order: the pairs along the rows, then those down the columns."""
    cells = np.arange(shape[0] * shape[1]).reshape(shape)
    return np.array([np.r_[cells[:, :-1].flat, cells[:-1].flat], np.r_[cells[:, 1:].flat, cells[1:].flat]]).T


def padded(boards: np.ndarray) -> np.ndarray:
    """Boards [..., rows, columns] as they lie in a register: [..., 4, 4], with zeros outside the board."""
    rows, columns = boards.shape[-2:]
    if rows * columns == 16:
        return boards
    result = np.zeros((*boards.shape[:-2], 4, 4), boards.dtype)
    result[..., :rows, :columns] = boards
    return result


def tile_values(boards: np.ndarray) -> np.ndarray:
    return np.where(boards > 0, 1 << boards.astype(np.int64), 0)


def _fits(shape: Shape, game: Game | None) -> bool:
    return shape in SHAPES if game is None else shape == game.shape


def _wanted(game: Game | None, before: str = "") -> str:
    return f"({before}{game.rows}, {game.columns})" if game else f"({before}rows, columns), each from 2 to 4"


def _as_numbers(boards: ArrayLike) -> np.ndarray:
    if hasattr(boards, "detach"):  # a tensor, on any device
        boards = boards.detach().cpu()
    try:
        array = np.asarray(boards)
    except ValueError:
        raise InputError("a board must be a rectangle, but its rows differ in length") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"a board holds tile exponents as numbers, not {array.dtype.name}")
    return array


def _as_exponents(array: np.ndarray) -> np.ndarray:
    # For a few boards, these two tests are quicker than NumPy's.
    if array.dtype == np.uint8 and not array.tobytes().translate(None, delete=_EXPONENT_BYTES):
        return array.copy()
    if array.size <= 16 and _EXPONENTS.issuperset(array.ravel().tolist()):
        return np.array(array, dtype=np.uint8, order="C")
    if array.dtype.kind == "f" and (fractional := array != np.floor(array)).any():
        raise InputError(f"tile exponents are whole numbers, not {array[fractional][0]}")
    if np.count_nonzero(array < 0):
        raise InputError(f"tile exponents cannot be negative: {array.min()}")
    if np.count_nonzero(array > MAX_EXPONENT):
        raise InputError(
            f"{array.max()} is not a tile exponent (0 to {MAX_EXPONENT}): "
            "give exponents, not tile values, so 1 for the tile 2 and 11 for 2048"
        )
    return np.array(array, dtype=np.uint8, order="C")
