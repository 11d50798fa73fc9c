"""Boards as users pass them: [4, 4] tile exponents, 0 for an empty cell."""

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core.errors import InputError

MOVES = ("UP", "DOWN", "LEFT", "RIGHT")
MAX_EXPONENT = 17  # 131072
_EXPONENTS = frozenset(range(MAX_EXPONENT + 1))
_EXPONENT_BYTES = bytes(_EXPONENTS)


def as_board(board: ArrayLike) -> np.ndarray:
    """One checked board, as uint8 [4, 4]."""
    array = _as_numbers(board)
    if array.shape != (4, 4):
        raise InputError(f"a board must have shape (4, 4), not {array.shape}")
    return _as_exponents(array)


def as_boards(boards: ArrayLike) -> np.ndarray:
    """Checked boards, as contiguous uint8 [N, 4, 4]: the form that every kernel takes."""
    array = _as_numbers(boards)
    if array.shape[1:] != (4, 4):
        hint = ": put a single board in a list" if array.shape == (4, 4) else ""
        raise InputError(f"boards must have shape (N, 4, 4), not {array.shape}{hint}")
    return _as_exponents(array)


def sample_boards(count: int) -> np.ndarray:
    """Playable boards to try a part on."""
    boards = np.random.default_rng(0).integers(9, size=(count, 4, 4), dtype=np.uint8)
    boards[:, 1, 1], boards[:, 1, 2] = 0, 1
    return boards


def tile_values(boards: np.ndarray) -> np.ndarray:
    return np.where(boards > 0, 1 << boards.astype(np.int64), 0)


def _as_numbers(boards: ArrayLike) -> np.ndarray:
    if hasattr(boards, "detach"):  # a tensor, on any device
        boards = boards.detach().cpu()
    try:
        array = np.asarray(boards)
    except ValueError:
        raise InputError("a board must have shape (4, 4), but its rows differ in length") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"a board holds tile exponents as numbers, not {array.dtype.name}")
    return array


def _as_exponents(array: np.ndarray) -> np.ndarray:
    # For a few boards, these two tests are quicker than NumPy's.
    if array.dtype == np.uint8 and not array.tobytes().translate(None, delete=_EXPONENT_BYTES):
        return array.copy()
    if array.size == 16 and _EXPONENTS.issuperset(array.ravel().tolist()):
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
