"""Starting some games from a late position of the seat's last one, to see more of the hard part."""

import numpy as np

from twenty48.envs.table import Table
from twenty48.game.generators import draw, generators
from twenty48.game.jit import hot_kernel, inline, kernel
from twenty48.game.lanes import load, store


class LateStarts:
    """Keeps one position per seat, drawn from its game with a weight that grows with the move number.

    A game that starts from it carries on the count, so a chain of them drifts to later positions.
    """

    def __init__(self, share: float, table: Table) -> None:
        self.share = share
        self.states = generators(table.states)
        self.boards = np.zeros_like(table.boards)
        self.kept_at = np.zeros_like(table.lengths)  # the kept position's move number
        self.began_at = np.zeros_like(table.lengths)  # that of the game's first position: 0 for a new game

    def watch(self, table: Table) -> None:
        """Call before every move."""
        _watch(table.boards, self.began_at + table.lengths, self.states, self.boards, self.kept_at)

    def start(self, table: Table, seats: np.ndarray) -> None:
        """Follow the finished games at these seats with late starts or new games."""
        late = (_uniforms(self.states, seats) < self.share) & (self.kept_at[seats] > 0)
        table.start(seats[~late])
        table.start(seats[late], self.boards[seats[late]])
        self.began_at[seats] = np.where(late, self.kept_at[seats], 0)


@inline
def _uniform(states: np.ndarray, seat: int) -> float:
    random, states[seat] = draw(states[seat])
    return (random >> np.uint64(11)) / 2.0**53


@hot_kernel
def _watch(
    boards: np.ndarray, numbers: np.ndarray, states: np.ndarray, kept: np.ndarray, kept_at: np.ndarray
) -> None:
    for seat in range(len(boards)):
        # Reservoir sampling: move n has weight n + 1, of (n + 1)(n + 2) / 2 so far.
        if _uniform(states, seat) * (numbers[seat] + 2) < 2:
            store(kept, seat, load(boards, seat))
            kept_at[seat] = numbers[seat]


@kernel
def _uniforms(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(seats))
    for i in range(len(seats)):
        numbers[i] = _uniform(states, seats[i])
    return numbers
