"""Starting some games from a late position of the environment's last one, to see more of the hard part."""

import numpy as np

from twenty48.core.errors import InputError
from twenty48.envs.batch import GameBatch
from twenty48.game.generators import draw, generators
from twenty48.game.jit import hot_kernel, inline, kernel
from twenty48.game.lanes import load, store

_STRIDE, _TRAIL = 16, 64  # a retry has the last 64 positions to go back to, 16 moves apart
_FEWEST_STRIDES = 2


class LateStarts:
    """Keeps one position per environment, drawn from its game with a weight that grows with the move number.

    A game that starts from it carries on the count, so a chain of them drifts to later positions. A retry
    starts from a trail of the game's latest positions instead.
    """

    def __init__(self, batch: GameBatch, late_starts: float, retries: float) -> None:
        for name, share in {"late_starts": late_starts, "retries": retries}.items():
            if not 0 <= share <= 1:
                raise InputError(f"{name}={share}: should be a share, from 0 to 1")
        self.late_starts, self.retries = late_starts, retries
        self.states = generators(batch.states)
        self.boards = np.zeros_like(batch.boards)
        self.kept_at = np.zeros_like(batch.lengths)  # the kept position's move number
        self.began_at = np.zeros_like(batch.lengths)  # that of the game's first position: 0 for a new game
        if retries:
            # A ring, by move number. Beside each position is its own, which tells what is stale.
            self.trail = np.zeros((len(self.boards), _TRAIL, 4, 4), np.uint8)
            self.trail_at = np.zeros((len(self.boards), _TRAIL), np.int64)

    def forget(self) -> None:
        """Call when every environment has begun a new game."""
        self.began_at[:] = 0
        if self.retries:
            self.trail_at[:] = 0

    def watch(self, batch: GameBatch) -> None:
        """Call before every move."""
        numbers = self.began_at + batch.lengths
        _watch(batch.boards, numbers, self.states, self.boards, self.kept_at)
        if self.retries:
            due = np.flatnonzero(numbers % _STRIDE == 0)
            slots = due, numbers[due] // _STRIDE % _TRAIL
            self.trail[slots], self.trail_at[slots] = batch.boards[due], numbers[due]

    def start(self, batch: GameBatch, indices: np.ndarray) -> None:
        """Follow the finished games in these environments with retries, late starts or new games."""
        if self.retries:
            indices = indices[~self._retry(batch, indices)]
            self.trail_at[indices] = 0
        late = (_uniforms(self.states, indices) < self.late_starts) & (self.kept_at[indices] > 0)
        batch.start(indices[~late])
        batch.start(indices[late], self.boards[indices[late]])
        self.began_at[indices] = np.where(late, self.kept_at[indices], 0)

    def _retry(self, batch: GameBatch, indices: np.ndarray) -> np.ndarray:
        """Take some of these games back, by a log-uniform distance, and say which."""
        back = _FEWEST_STRIDES * (_TRAIL / _FEWEST_STRIDES) ** _uniforms(self.states, indices)
        strides = (self.began_at + batch.lengths)[indices] // _STRIDE - back.astype(np.int64)
        numbers, slots = strides * _STRIDE, strides % _TRAIL
        retried = (numbers > 0) & (self.trail_at[indices, slots] == numbers)
        retried &= _uniforms(self.states, indices) < self.retries
        batch.start(indices[retried], self.trail[indices, slots][retried])
        self.began_at[indices[retried]] = numbers[retried]
        return retried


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
