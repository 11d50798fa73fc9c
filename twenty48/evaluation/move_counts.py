"""How much an agent's moves depend on the board."""

from itertools import permutations

import numpy as np

from twenty48.evaluation.games import Timestep
from twenty48.game.batch import legal_moves

_BITS = np.array([1, 2, 4, 8], np.uint8)


class MoveCounts:
    """How often each move was played with each set of legal moves."""

    def __init__(self) -> None:
        self._counts = np.zeros(16 * 4, np.int64)

    def watch(self, timestep: Timestep) -> None:
        self._counts += np.bincount(legal_moves(timestep.boards) @ _BITS * 4 + timestep.moves, minlength=64)

    def fixed_order_share(self) -> float:
        """The largest share of the moves that is the first legal one of a single order."""
        orders = np.array(list(permutations(range(4))))
        sets = np.arange(1, 16)[:, None]
        first_legal = orders[np.arange(24), (sets[..., None] >> orders & 1).argmax(axis=2)]  # [15, 24]
        return float(self._counts[4 * sets + first_legal].sum(axis=0).max() / self._counts.sum())
