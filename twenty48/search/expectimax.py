"""Expectimax over any afterstate value function.

The tree is expanded a ply at a time. A transposition table merges equal afterstates within each ply, and
all leaves go to the value function in one batch, which lets it prefetch or run on a GPU.
"""

from collections.abc import Callable

import numpy as np

from twenty48.core import interrupt
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.objective import Objective
from twenty48.game.downgrading import downgraded
from twenty48.game.jit import parallel
from twenty48.game.settings import STANDARD, Game
from twenty48.search.plies import Ply, action_values, back_up, expand, first_ply
from twenty48.search.settings import Search

# uint8 [N, rows, columns] afterstates to float32 [N] values. A finished game is worth 0.
ValueFunction = Callable[[np.ndarray], np.ndarray]

_BOARDS_PER_BATCH = (4096, 256, 24, 4, 1, 1)  # by depth, so that a ply stays in the cache


class SearchAgent(Agent):
    """Plays by action values: the move's reward plus the value of its afterstate, searched `depth` plies."""

    gives_values = searches = True
    game: Game

    def __init__(
        self,
        value: ValueFunction,
        search: Search,
        objective: Objective | None = None,
        *,
        game: Game = STANDARD,
        threaded: bool = True,
    ) -> None:
        """Turn `threaded` off for a value function that has threads of its own."""
        self.value, self.search, self.game, self._threaded = value, search, game, threaded
        self.objective = self._objective_of_leaves = objective or Objective()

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
        if self.search.downgrade:
            boards = downgraded(boards, self._objective_of_leaves.downgrade_exponent)
        first, links = first_ply(boards, self.objective.move_reward)
        return action_values(links, self._afterstate_values(first, self.search.depth - 1))

    def _afterstate_values(self, ply: Ply, depth: int) -> np.ndarray:
        if depth == 0 or not len(ply.boards):
            return self._leaf_values(ply.boards)
        if (unlikely := ply.reach < self.search.cutoff).any():
            values = np.empty(len(ply.boards), np.float32)
            values[unlikely] = self._leaf_values(ply.boards[unlikely])
            values[~unlikely] = self._afterstate_values(Ply(*(part[~unlikely] for part in ply)), depth)
            return values
        rules = self.game.shape, self.game.four_chance
        children, links = expand(ply, self.objective.move_reward, *rules)
        return back_up(ply.boards, links, self._afterstate_values(children, depth - 1), *rules)

    def _leaf_values(self, registers: np.ndarray) -> np.ndarray:
        return self.value(np.ascontiguousarray(registers[:, : self.game.rows, : self.game.columns]))
