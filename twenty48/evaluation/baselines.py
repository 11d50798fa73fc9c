"""Agents that need no training and no search."""

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core.settings import Whole
from twenty48.evaluation.agent import Agent, playable_moves
from twenty48.game.batch import afterstates
from twenty48.game.boards import as_boards, padded
from twenty48.game.generators import generators


class RandomAgent(Agent):
    """Plays every legal move with equal probability."""

    def __init__(self, *, seed: Whole = 0) -> None:
        self._generator = np.random.default_rng(seed)
        self._salt = generators(seed)

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        return np.zeros((len(boards), 4))

    def choose(self, boards: np.ndarray, legal: np.ndarray) -> np.ndarray:
        # No board occurs twice in a game, so its hash is as good as a fresh draw, and games replay.
        low, high = padded(boards).reshape(-1, 16).view(np.uint64).T
        return _nth_legal(legal, generators(generators(low ^ self._salt) ^ high) >> np.uint64(1))

    def act(self, boards: ArrayLike) -> np.ndarray:
        legal = playable_moves(as_boards(boards))
        return _nth_legal(legal, self._generator.integers(2**62, size=len(legal)))


def _nth_legal(legal: np.ndarray, draws: np.ndarray) -> np.ndarray:
    nth = draws.astype(np.int64) % legal.sum(axis=1)
    return (legal.cumsum(axis=1) > nth[:, None]).argmax(axis=1)


class GreedyAgent(Agent):
    """Plays the move that scores most at once."""

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        return afterstates(boards).gains


class FixedOrderAgent(Agent):
    """Never looks at the board: it plays the first legal one of up, left, right and down."""

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        return np.tile([3, 0, 2, 1], (len(boards), 1))
