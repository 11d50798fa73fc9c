"""The rules as users call them. Kernels check nothing, so these check the boards first."""

import numpy as np
from numpy.typing import ArrayLike

from twenty48.game import batch
from twenty48.game.boards import as_boards


def legal_moves(boards: ArrayLike) -> np.ndarray:
    """bool [N, 4], for exponents [N, rows, columns]."""
    return batch.legal_moves(as_boards(boards))


def afterstates(boards: ArrayLike) -> batch.Afterstates:
    """Each move's result before the spawn, its gain and its legality, for exponents [N, rows, columns]."""
    return batch.afterstates(as_boards(boards))
