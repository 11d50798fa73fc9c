"""The agent that plays for the best possible mean score."""

from functools import cached_property

import numpy as np

from twenty48.core.errors import InputError
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.judge import MOST_SOLVED_CELLS
from twenty48.game.batch import afterstates
from twenty48.game.settings import Game
from twenty48.search.perfect.keys import coding_of, encode
from twenty48.search.perfect.solutions import solution, starting_boards
from twenty48.search.perfect.solver import solve
from twenty48.search.perfect.table import POINT, UNKNOWN, Table, look_up


class PerfectAgent(Agent):
    """Its preferences are exact action values: a move's points, and all that perfect play gains after it."""

    game: Game
    gives_values = True

    def __init__(self, game: Game) -> None:
        if game.cells > MOST_SOLVED_CELLS:
            raise InputError(
                f"only boards of at most {MOST_SOLVED_CELLS} cells can be solved, and the game is {game}: "
                "try game=3x3"
            )
        self.game, self._coding = game, coding_of(game.shape)
        self._solution = solution(game)
        self._beyond: Table = self._solution  # solved for the latest boards that no game reaches

    @cached_property
    def perfect_score(self) -> float:  # type: ignore[override]
        boards, chances = starting_boards(self.game)
        return float(chances @ self.preferences(boards).max(axis=1).clip(0))

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        if boards.max(initial=0) > self.game.cells + 1:
            raise InputError(
                f"a {self.game} game has no tile above {2 ** (self.game.cells + 1)}, "
                f"so the perfect player has no values for a board with {2 ** int(boards.max())}"
            )
        slid, gains, legal = afterstates(boards)
        values = np.where(legal, gains, -np.inf)
        values[legal] += self._values(slid[legal]) / POINT
        return values

    def _values(self, boards: np.ndarray) -> np.ndarray:
        layers, keys = encode(self._coding, boards)
        values = look_up(self._solution, layers, keys)
        if (missing := values == UNKNOWN).any():
            wanted = layers[missing], keys[missing]
            if UNKNOWN in look_up(self._beyond, *wanted):
                self._beyond = solve(self.game, boards[missing], self._solution)
            values[missing] = look_up(self._beyond, *wanted)
        return values
