"""Starting some games from a late position of the environment's last one, to see more of the hard part."""

import numpy as np

from twenty48.envs.batch import GameBatch
from twenty48.game.generators import draw, generators
from twenty48.game.jit import hot_kernel, inline, kernel
from twenty48.game.lanes import load, store


class LateStarts:
    """Keeps one position per environment, drawn from its game with a weight that grows with the move number.

    A game that starts from it carries on the count, so a chain of them drifts to later positions.
    """

    def __init__(self, share: float, batch: GameBatch) -> None:
        self.share = share
        self.states = generators(batch.states)
        self.boards = np.zeros_like(batch.boards)
        self.kept_at = np.zeros_like(batch.lengths)  # the kept position's move number
        self.began_at = np.zeros_like(batch.lengths)  # that of the game's first position: 0 for a new game

    def watch(self, batch: GameBatch) -> None:
        """Call before every move."""
        _watch(batch.boards, self.began_at + batch.lengths, self.states, self.boards, self.kept_at)

    def start(self, batch: GameBatch, indices: np.ndarray) -> None:
        """Follow the finished games in these environments with late starts or new games."""
        late = (_uniforms(self.states, indices) < self.share) & (self.kept_at[indices] > 0)
        batch.start(indices[~late])
        batch.start(indices[late], self.boards[indices[late]])
        self.began_at[indices] = np.where(late, self.kept_at[indices], 0)


@inline
def _uniform(states: np.ndarray, index: int) -> float:
    random, states[index] = draw(states[index])
    return (random >> np.uint64(11)) / 2.0**53


@hot_kernel
def _watch(
    boards: np.ndarray, numbers: np.ndarray, states: np.ndarray, kept: np.ndarray, kept_at: np.ndarray
) -> None:
    for index in range(len(boards)):
        # Reservoir sampling: move n has weight n + 1, of (n + 1)(n + 2) / 2 so far.
        if _uniform(states, index) * (numbers[index] + 2) < 2:
            store(kept, index, load(boards, index))
            kept_at[index] = numbers[index]


@kernel
def _uniforms(states: np.ndarray, indices: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(indices))
    for i in range(len(indices)):
        numbers[i] = _uniform(states, indices[i])
    return numbers
