"""Games in progress: the state behind all three environments."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core.errors import InputError
from twenty48.envs.table import Transition
from twenty48.game.batch import legal_moves, new_boards, step
from twenty48.game.boards import as_board
from twenty48.game.generators import generators


class GameBatch:
    """N environments, each with its own generator, which carries on from one game to the next.

    An environment's first game is the one that evaluation plays with the same seed.
    """

    def __init__(self, seeds: ArrayLike) -> None:
        self.states = generators(seeds)
        count = len(self.states)
        self.boards = np.zeros((count, 4, 4), np.uint8)
        self.legal = np.zeros((count, 4), bool)
        self.scores = np.zeros(count, np.int64)
        self.lengths = np.zeros(count, np.int64)

    def start(self, indices: np.ndarray, boards: np.ndarray | None = None) -> None:
        """Begin games in these environments: new ones, or from these boards."""
        if boards is None:
            states = self.states[indices]
            boards = new_boards(states)
            self.states[indices] = states
        self.boards = self.boards.copy()  # the last transition still holds the old ones
        self.boards[indices] = boards
        self.legal = legal_moves(self.boards)
        self.scores[indices] = self.lengths[indices] = 0

    def reset(self, indices: np.ndarray, options: Mapping[str, Any] | None) -> None:
        """`start`, with the options of Gymnasium's `reset`."""
        options = options or {}
        if unknown := options.keys() - {"board"}:
            raise InputError(f"reset takes the option board, not {', '.join(sorted(map(str, unknown)))}")
        self.start(indices, as_board(options["board"]) if "board" in options else None)

    def play(self, moves: np.ndarray) -> Transition:
        before, boards = self.boards, self.boards.copy()
        gains, moved, self.legal = step(boards, self.states, moves)
        self.boards = boards
        self.scores += gains
        self.lengths += moved
        return Transition(before, moves, gains, moved, boards, self.legal.view(np.uint32)[:, 0] == 0)

    def info(self) -> dict[str, np.ndarray]:
        """Copies, in signed types that are safe to compute with: 2**board overflows in bytes."""
        return {
            "board": self.boards.astype(np.int64),
            "action_mask": self.legal.copy(),
            "score": self.scores.copy(),
        }
