"""A search that defers to endgame tables."""

from functools import reduce

import numpy as np

from twenty48.evaluation.objective import Objective
from twenty48.search.endgames.lookup import Solved, move_chances
from twenty48.search.expectimax import SearchAgent, ValueFunction
from twenty48.search.settings import Search


class EndgameAgent(SearchAgent):
    """Where a table gives some move more than `least_chance`, the table ranks the moves.

    The search only breaks its ties, and the network sets the level of the action values. At a lower chance
    the search decides, because a move of the large tiles, which a table counts as a loss, may be the best.
    """

    def __init__(
        self, value: ValueFunction, search: Search, objective: Objective, tables: Solved, least_chance: float
    ) -> None:
        super().__init__(value, search, objective)
        self.tables, self.least_chance = tables, least_chance
        self._unsearched = SearchAgent(value, search.model_copy(update={"depth": 1}), objective)
        # A student must tell apart the boards that two tables serve, though the network need not.
        large = (tables.indices.used.reshape(-1, 16) == 0).sum(axis=1)
        merged = 2 ** int((tables.indices.exponent + large).max())
        self.objective = objective.model_copy(
            update={"downgrade_from": max(objective.downgrade_from, merged)}
        )

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        chances = move_chances(self.tables, boards)
        best = reduce(np.maximum, chances.T)
        if not len(rows := np.flatnonzero(best > self.least_chance)):
            return super().preferences(boards)
        shares = chances[rows] / best[rows, None]
        settled, values = np.zeros(len(boards), bool), np.empty_like(chances)
        settled[rows] = (shares == 1).sum(axis=1) == 1
        values[settled] = self._unsearched.preferences(boards[settled])
        values[~settled] = super().preferences(boards[~settled])
        searched = values[rows]
        top = np.where(shares == 1, searched, -np.inf).max(axis=1, keepdims=True)
        scaled = top - np.maximum(abs(top), 1) * (1 - shares)
        values[rows] = np.where((shares == 1) | (searched == -np.inf), searched, scaled)
        return values
