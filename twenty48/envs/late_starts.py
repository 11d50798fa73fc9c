"""Starting some games from a late position of the environment's last one, to see more of the hard part."""

import numpy as np

from twenty48.envs.batch import GameBatch
from twenty48.game.generators import draw, generators
from twenty48.game.grid import load_board, store_board
from twenty48.game.jit import hot_kernel, inline, kernel

_STRIDE, _TRAIL = 16, 64  # a retry has the last 64 positions to go back to, 16 moves apart
_FEWEST_STRIDES = 2


class LateStarts:
    """A chooser of starts, as `starts.py` describes them. Each environment has a generator of its own.

    It keeps one position of each game, drawn with a weight that grows with the move number. A game that
    starts from it carries on the count, so a chain of them drifts to later positions.
    """

    def __init__(self, share: float) -> None:
        self.share = share

    def reset(self, games: GameBatch) -> None:
        self.states = generators(games.states)
        self.boards = np.zeros_like(games.boards)
        self.kept_at = np.zeros_like(games.lengths)  # the kept position's move number
        self.began_at = np.zeros_like(games.lengths)  # that of the game's first position: 0 for a new game
        self.numbers = np.zeros_like(games.lengths)  # those of the positions last watched

    def watch(self, games: GameBatch) -> None:
        self.numbers = self.began_at + games.lengths
        _watch(games.boards, self.numbers, self.states, self.boards, self.kept_at)

    def __call__(self, boards: np.ndarray, rng: np.random.Generator, envs: np.ndarray) -> np.ndarray:
        boards, self.began_at[envs] = self._choose(boards, envs)
        return boards

    def _choose(self, new: np.ndarray, envs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The boards, and their move numbers."""
        late = (_uniforms(self.states, envs) < self.share) & (self.kept_at[envs] > 0)
        return np.where(late[:, None, None], self.boards[envs], new), late * self.kept_at[envs]

    def state_dict(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        for name, array in self.state_dict().items():
            array[:] = state[name]


class Retries(LateStarts):
    """Takes some lost games back by a log-uniform distance. The others are followed as by `LateStarts`."""

    def __init__(self, share: float, retries: float) -> None:
        super().__init__(share)
        self.retries = retries

    def reset(self, games: GameBatch) -> None:
        super().reset(games)
        # A ring, by move number. Beside each position is its own, which tells what is stale.
        self.trail = np.zeros((len(self.boards), _TRAIL, *games.game.shape), np.uint8)
        self.trail_at = np.zeros((len(self.boards), _TRAIL), np.int64)

    def watch(self, games: GameBatch) -> None:
        super().watch(games)
        due = np.flatnonzero(self.numbers % _STRIDE == 0)
        slots = due, self.numbers[due] // _STRIDE % _TRAIL
        self.trail[slots], self.trail_at[slots] = games.boards[due], self.numbers[due]

    def _choose(self, new: np.ndarray, envs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        back = _FEWEST_STRIDES * (_TRAIL / _FEWEST_STRIDES) ** _uniforms(self.states, envs)
        strides = (self.numbers[envs] + 1) // _STRIDE - back.astype(np.int64)
        numbers, slots = strides * _STRIDE, strides % _TRAIL
        retried = (numbers > 0) & (self.trail_at[envs, slots] == numbers)
        others = ~(retried & (_uniforms(self.states, envs) < self.retries))
        boards = self.trail[envs, slots]
        self.trail_at[envs[others]] = 0
        boards[others], numbers[others] = super()._choose(new[others], envs[others])
        return boards, numbers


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
            store_board(kept, index, load_board(boards, index))
            kept_at[index] = numbers[index]


@kernel
def _uniforms(states: np.ndarray, indices: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(indices))
    for i in range(len(indices)):
        numbers[i] = _uniform(states, indices[i])
    return numbers
