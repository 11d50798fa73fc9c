"""The protocol that every player meets."""

from abc import ABC, abstractmethod
from functools import wraps
from inspect import isfunction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core.errors import InputError
from twenty48.evaluation.objective import Objective
from twenty48.game.batch import legal_moves
from twenty48.game.boards import MOVES, as_board, as_boards
from twenty48.game.jit import hot_kernel
from twenty48.game.settings import STANDARD, Game, GameChanges

_NOT_FINITE = "the agent's output is not finite: its model is damaged or has diverged"


class Agent(ABC):
    """A subclass gives `preferences`. That, `act` and `decide` check their boards; the rest do not."""

    # The game that it was made for, or None if it plays any. It can play other odds, but no other board.
    game: Game | None = None
    # True if preferences are action values: the reward expected from here on, in points.
    gives_values = False
    objective = Objective()  # which reward that is
    # True if those values come from a rule of thumb, and so forecast no reward.
    is_heuristic = False
    # If those values are exact: the best possible mean score.
    perfect_score: float | None = None
    # True if preferences are logits. Otherwise the best moves share all the probability.
    gives_logits = False
    # False if the agent builds in the top-left corner, so that boards should be turned that way for it.
    symmetric = True
    # True if it plays by search, so that `depth=auto` gives it a depth.
    searches = False

    def __init_subclass__(cls, **options: Any) -> None:
        """Users call `preferences` too, and the kernels behind it would read past a malformed array."""
        super().__init_subclass__(**options)
        if isfunction(own := vars(cls).get("preferences")):
            checked = wraps(own)(lambda self, boards, **more: own(self, as_boards(boards, self.game), **more))
            cls.preferences = checked  # type: ignore[method-assign]

    @abstractmethod
    def preferences(self, boards: np.ndarray) -> np.ndarray:
        """float [N, 4], higher for better moves, for uint8 [N, rows, columns]. Illegal moves are ignored."""

    def game_to_play(self, changes: GameChanges = None) -> Game:
        """Its own game, or else the standard one, with these changes. Refuses a board that it cannot play."""
        game = (self.game or STANDARD).changed(changes)
        if self.game and self.game.shape != game.shape:
            rows, columns = self.game.shape
            raise InputError(f"this agent plays only on a {rows}x{columns} board, and the game is {game}")
        return game

    def masked_preferences(self, boards: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """Preferences with -inf for illegal moves."""
        preferences = self.preferences(boards)
        if np.count_nonzero(legal > np.isfinite(preferences)):
            raise InputError(_NOT_FINITE)
        return np.where(legal, preferences, -np.inf)

    def choose(self, boards: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """The best legal move on each board. It depends on the board alone, so that games can be replayed."""
        return self.masked_preferences(boards, legal).argmax(axis=1)

    def probabilities(self, boards: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """float64 [N, 4], zero for illegal moves."""
        return softmax(self.preferences(boards), legal, temperature=1.0 if self.gives_logits else 0.0)

    def act(self, boards: ArrayLike) -> np.ndarray:
        """[N, rows, columns] exponents to [N] legal actions: 0 up, 1 down, 2 left, 3 right."""
        checked = as_boards(boards, self.game)
        return self.choose(checked, playable_moves(checked)) if len(checked) else np.empty(0, np.int64)

    def decide(self, board: ArrayLike) -> dict[str, float]:
        """[rows, columns] exponents to the probability of each move."""
        boards = as_board(board, self.game)[None]
        return dict(zip(MOVES, self.probabilities(boards, playable_moves(boards))[0].tolist(), strict=True))


def softmax(logits: np.ndarray, legal: np.ndarray, temperature: float, power: float = 1.0) -> np.ndarray:
    """Over the legal moves, of each logit's gap to the best, raised to `power`. `temperature` may be 0."""
    if logits.shape != legal.shape:
        raise InputError(f"the agent should give preferences {list(legal.shape)}, not {list(logits.shape)}")
    probabilities = logits.astype(np.float64, order="C")
    if not _softmax_in_place(probabilities, legal, temperature, power):
        raise InputError(_NOT_FINITE)
    return probabilities


@hot_kernel
def _softmax_in_place(values: np.ndarray, legal: np.ndarray, temperature: float, power: float) -> bool:
    """False if a legal move's value is not finite. For one board, NumPy would take as long as a network."""
    for i in range(len(values)):
        best, total = -np.inf, 0.0
        for move in range(4):
            if legal[i, move]:
                if not np.isfinite(values[i, move]):
                    return False
                best = max(best, values[i, move])
        for move in range(4):
            gap = best - values[i, move] if legal[i, move] else np.inf
            values[i, move] = np.exp(-(gap**power) / temperature) if gap else 1.0
            total += values[i, move]
        for move in range(4):
            values[i, move] /= total
    return True


def playable_moves(boards: np.ndarray) -> np.ndarray:
    """The legal moves of boards that must each have one."""
    legal = legal_moves(boards)
    if np.count_nonzero(legal.view(np.uint32)) < len(legal):
        stuck = legal.any(axis=1).argmin()
        which = f"board {stuck}" if len(boards) > 1 else "this board"
        cause = "the game is over" if boards[stuck].any() else "there are no tiles"
        raise InputError(f"{cause}: {which} has no legal move")
    return legal
