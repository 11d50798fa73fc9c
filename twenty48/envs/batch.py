"""Games in progress: the state behind all three environments."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core.errors import InputError
from twenty48.envs.table import Transition
from twenty48.game.batch import as_moves, legal_moves, new_boards, step_range
from twenty48.game.boards import as_board
from twenty48.game.generators import generators
from twenty48.game.jit import hot_kernel
from twenty48.game.settings import STANDARD, Game

MOST_ILLEGAL_MOVES = 64  # in a row. Random play makes as many on one board in a hundred million at most


class GameBatch:
    """N environments, each with its own generator, which carries on from one game to the next.

    An environment's first game is the one that evaluation plays with the same seed.
    """

    def __init__(self, seeds: ArrayLike, game: Game = STANDARD) -> None:
        self.game, self.states = game, generators(seeds)
        count = len(self.states)
        self.boards = np.zeros((count, *game.shape), np.uint8)
        self.legal = np.zeros((count, 4), bool)
        self.scores = np.zeros(count, np.int64)
        self.lengths = np.zeros(count, np.int64)
        self.illegal_streaks = np.zeros(count, np.int64)

    def seed(self, indices: np.ndarray, seeds: Sequence[int]) -> None:
        self.states[indices] = generators([int(seed) % 2**64 for seed in seeds])

    def start(self, indices: np.ndarray, boards: np.ndarray | None = None) -> None:
        """Begin games in these environments: new ones, or from these boards."""
        if boards is None:
            states = self.states[indices]
            boards = new_boards(states, self.game)
            self.states[indices] = states
        self.boards = self.boards.copy()  # the last transition still holds the old ones
        self.boards[indices] = boards
        self.legal = legal_moves(self.boards)
        self.scores[indices] = self.lengths[indices] = self.illegal_streaks[indices] = 0

    def reset(self, indices: np.ndarray, options: Mapping[str, Any] | None) -> None:
        """`start`, with the options of Gymnasium's `reset`."""
        options = options or {}
        if unknown := options.keys() - {"board"}:
            raise InputError(f"reset takes the option board, not {', '.join(sorted(map(str, unknown)))}")
        self.start(indices, as_board(options["board"], self.game) if "board" in options else None)

    def play(self, moves: np.ndarray) -> Transition:
        before, count = self.boards, len(self.boards)
        self.boards = boards = before.copy()
        gains, moved, over = np.empty(count, np.int32), np.empty(count, bool), np.empty(count, bool)
        kept = self.states, self.legal, self.scores, self.lengths, self.illegal_streaks
        _play(boards, as_moves(moves, count), self.game.four_chance, gains, moved, over, *kept)
        return Transition(before, moves, gains, moved, boards, over)

    def info(self, games: int | slice = slice(None)) -> dict[str, Any]:
        """Copies, in signed types that are safe to compute with: 2**board overflows in bytes."""
        return {
            "board": self.boards[games].astype(np.int64),
            "action_mask": self.legal[games].copy(),
            "score": self.scores.item(games) if isinstance(games, int) else self.scores[games].copy(),
        }


@hot_kernel
def _play(
    boards: np.ndarray,
    moves: np.ndarray,
    four_chance: float,
    gains: np.ndarray,
    moved: np.ndarray,
    over: np.ndarray,
    states: np.ndarray,
    legal: np.ndarray,
    scores: np.ndarray,
    lengths: np.ndarray,
    illegal_streaks: np.ndarray,
) -> None:
    step_range(0, len(boards), boards, states, moves, four_chance, gains, moved, legal)
    for i in range(len(boards)):
        scores[i] += gains[i]
        lengths[i] += moved[i]
        illegal_streaks[i] = 0 if moved[i] else illegal_streaks[i] + 1
        over[i] = not (legal[i, 0] | legal[i, 1] | legal[i, 2] | legal[i, 3])
