"""Expectimax over any afterstate value function.

The tree is expanded a ply at a time. A transposition table merges equal afterstates within each ply, and
all leaves go to the value function in one batch, which lets it prefetch or run on a GPU.
"""

from collections.abc import Callable

import numpy as np

from twenty48 import interrupt
from twenty48.config.teacher import Search
from twenty48.evaluation.agent import Agent
from twenty48.game.jit import kernel, parallel
from twenty48.game.lanes import add, bits, equal, greater, largest, load, splat, store
from twenty48.teacher.plies import Ply, action_values, back_up, expand, first_ply

# uint8 [N, 4, 4] afterstates to float32 [N] values. A finished game is worth 0.
ValueFunction = Callable[[np.ndarray], np.ndarray]

_DOWNGRADE_FROM = 15  # the tile 32768
_BOARDS_PER_BATCH = (4096, 256, 24, 4, 1, 1)  # by depth, so that a ply stays in the cache


class SearchAgent(Agent):
    """Plays by action values: the move's gain plus the value of its afterstate, searched `depth` plies."""

    gives_values = True

    def __init__(self, value: ValueFunction, search: Search, *, threaded: bool = True) -> None:
        """Turn `threaded` off for a value function that has threads of its own."""
        self.value, self.search, self._threaded = value, search, threaded

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        values = np.empty((len(boards), 4), np.float32)
        batch = _BOARDS_PER_BATCH[self.search.depth - 1]
        grain = max(1, batch // 8) if self._threaded else len(boards) + 1

        def fill(start: int, stop: int) -> None:
            for first in range(start, stop, batch):
                interrupt.check()
                rows = slice(first, min(first + batch, stop))
                values[rows] = self._action_values(boards[rows])

        parallel(fill, len(boards), grain=grain)
        return values

    def _action_values(self, boards: np.ndarray) -> np.ndarray:
        first, links = first_ply(downgraded(boards) if self.search.downgrade else boards)
        return action_values(links, self._afterstate_values(first, self.search.depth - 1))

    def _afterstate_values(self, ply: Ply, depth: int) -> np.ndarray:
        if depth == 0 or not len(ply.boards):
            return self.value(ply.boards)
        if (unlikely := ply.reach < self.search.cutoff).any():
            values = np.empty(len(ply.boards), np.float32)
            values[unlikely] = self.value(ply.boards[unlikely])
            values[~unlikely] = self._afterstate_values(Ply(*(part[~unlikely] for part in ply)), depth)
            return values
        children, links = expand(ply)
        return back_up(ply.boards, links, self._afterstate_values(children, depth - 1))


@kernel
def downgraded(boards: np.ndarray) -> np.ndarray:
    """Boards with a 32768, with every tile above their largest missing one halved.

    The same moves merge the same tiles, on a board that is far better known to a learned value function.
    """
    result = np.empty_like(boards)
    for i in range(len(boards)):
        board = load(boards, i)
        if largest(board) >= _DOWNGRADE_FROM:
            missing = largest(board)
            while missing > 0 and bits(equal(board, splat(missing))):
                missing -= 1
            if missing > 2:  # a halved tile must not come to equal one that spawns
                board = add(board, greater(board, splat(missing)))  # a mask is -1
        store(result, i, board)
    return result
