"""A search that defers to endgame tables."""

import numpy as np

from twenty48.evaluation.objective import Objective
from twenty48.search.endgames.lookup import Solved, move_chances
from twenty48.search.expectimax import SearchAgent, ValueFunction
from twenty48.search.settings import Search


class EndgameAgent(SearchAgent):
    """Where a table gives some move more than `least_chance`, the table ranks the moves.

    The search breaks its ties, and sets the level of the action values. At a lower chance it decides alone,
    because a move of the large tiles, which a table counts as a loss, may then be the best.
    """

    def __init__(
        self, value: ValueFunction, search: Search, objective: Objective, tables: Solved, least_chance: float
    ) -> None:
        super().__init__(value, search, objective)
        self.tables, self.least_chance = tables, least_chance

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        values, chances = super().preferences(boards), move_chances(self.tables, boards)
        rows = np.flatnonzero(chances.max(axis=1) > self.least_chance)
        if len(rows):
            searched, shares = values[rows], chances[rows] / chances[rows].max(axis=1, keepdims=True)
            top = np.where(shares == 1, searched, -np.inf).max(axis=1, keepdims=True)
            scaled = top - np.maximum(abs(top), 1) * (1 - shares)
            values[rows] = np.where((shares == 1) | (searched == -np.inf), searched, scaled)
        return values
