"""Starting some games from a late position of the environment's last one, to see more of the hard part."""

import numpy as np

from twenty48.envs.batch import GameBatch
from twenty48.game.generators import draw, generators
from twenty48.game.jit import hot_kernel, inline, kernel
from twenty48.game.lanes import load, store

_STRIDE, _TRAIL = 16, 64  # a retry has the last 64 positions to go back to, 16 moves apart
_FEWEST_STRIDES = 2


class LateStarts:
    """Keeps one position per environment, drawn from its game with a weight that grows with the move number.

    A game that starts from it carries on the count, so a chain of them drifts to later positions.
    """

    def __init__(self, batch: GameBatch, share: float) -> None:
        self.share = share
        self.states = generators(batch.states)
        self.boards = np.zeros_like(batch.boards)
        self.kept_at = np.zeros_like(batch.lengths)  # the kept position's move number
        self.began_at = np.zeros_like(batch.lengths)  # that of the game's first position: 0 for a new game

    def forget(self) -> None:
        """Call when every environment has begun a new game."""
        self.began_at[:] = 0

    def watch(self, batch: GameBatch) -> None:
        """Call before every move."""
        _watch(batch.boards, self.began_at + batch.lengths, self.states, self.boards, self.kept_at)

    def start(self, batch: GameBatch, indices: np.ndarray) -> None:
        """Follow the finished games in these environments with late starts or new games."""
        late = (_uniforms(self.states, indices) < self.share) & (self.kept_at[indices] > 0)
        batch.start(indices[~late])
        if late.any():
            batch.start(indices[late], self.boards[indices[late]])
        self.began_at[indices] = np.where(late, self.kept_at[indices], 0)


class Retries(LateStarts):
    """Takes some lost games back by a log-uniform distance. The others are followed as by `LateStarts`."""

    def __init__(self, batch: GameBatch, share: float, retries: float) -> None:
        super().__init__(batch, share)
        self.retries = retries
        # A ring, by move number. Beside each position is its own, which tells what is stale.
        self.trail = np.zeros((len(self.boards), _TRAIL, 4, 4), np.uint8)
        self.trail_at = np.zeros((len(self.boards), _TRAIL), np.int64)

    def forget(self) -> None:
        super().forget()
        self.trail_at[:] = 0

    def watch(self, batch: GameBatch) -> None:
        super().watch(batch)
        numbers = self.began_at + batch.lengths
        due = np.flatnonzero(numbers % _STRIDE == 0)
        slots = due, numbers[due] // _STRIDE % _TRAIL
        self.trail[slots], self.trail_at[slots] = batch.boards[due], numbers[due]

    def start(self, batch: GameBatch, indices: np.ndarray) -> None:
        back = _FEWEST_STRIDES * (_TRAIL / _FEWEST_STRIDES) ** _uniforms(self.states, indices)
        strides = (self.began_at + batch.lengths)[indices] // _STRIDE - back.astype(np.int64)
        numbers, slots = strides * _STRIDE, strides % _TRAIL
        retried = (numbers > 0) & (self.trail_at[indices, slots] == numbers)
        retried &= _uniforms(self.states, indices) < self.retries
        batch.start(indices[retried], self.trail[indices, slots][retried])
        self.began_at[indices[retried]] = numbers[retried]
        self.trail_at[indices[~retried]] = 0
        super().start(batch, indices[~retried])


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
