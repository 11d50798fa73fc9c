"""Labelled boards in memory."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from twenty48.game.settings import STANDARD, Game
from twenty48.game.symmetry import TRANSFORMED_MOVE, transform, transform_per_move

SMALLEST_VALUE = 2000  # points: keeps ratios of values finite on boards that are nearly lost


class Rows(NamedTuple):
    boards: np.ndarray  # uint8 [N, rows, columns]
    moves: np.ndarray  # uint8 [N]: the teacher's move
    values: np.ndarray  # float32 [N, 4]: its action values, NaN for illegal moves and where it gives none
    returns: np.ndarray  # float32 [N]: the score that the game went on to gain, or NaN
    games: np.ndarray  # int64 [N]
    played: np.ndarray  # uint8 [N]: the move that earned the return
    chances: np.ndarray  # float16 [N, 4]: the teacher's probabilities, or zeros if it has no logits

    @property
    def size(self) -> int:
        return len(self.boards)

    def take(self, index: np.ndarray | slice) -> Rows:
        if isinstance(index, slice):
            return Rows(*(column[index] for column in self))
        positions = np.flatnonzero(index) if index.dtype == bool else index
        return Rows(*(column.take(positions, axis=0) for column in self))  # quicker than indexing

    def transformed(self, symmetries: np.ndarray) -> Rows:
        return self._replace(
            boards=transform(self.boards, symmetries),
            moves=TRANSFORMED_MOVE[symmetries, self.moves].astype(np.uint8),
            values=transform_per_move(self.values, symmetries),
            played=TRANSFORMED_MOVE[symmetries, self.played].astype(np.uint8),
            chances=transform_per_move(self.chances, symmetries),
        )


def regrets(values: np.ndarray, temperature: float) -> np.ndarray:
    """How far each move falls behind the best, in units of `temperature` times the best's value."""
    best = reduce(np.fmax, values.T)[:, None]  # by columns: NumPy is slow along short rows
    return (best - values) / (np.float32(temperature) * np.maximum(best, SMALLEST_VALUE))


def blank_rows(count: int, game: Game = STANDARD) -> Rows:
    return Rows(
        np.zeros((count, *game.shape), np.uint8),
        np.zeros(count, np.uint8),
        np.full((count, 4), np.nan, np.float32),
        np.full(count, np.nan, np.float32),
        np.zeros(count, np.int64),
        np.zeros(count, np.uint8),
        np.zeros((count, 4), np.float16),
    )


def joined(parts: Sequence[Rows]) -> Rows:
    """An empty part may have boards of any size."""
    parts = [part for part in parts if part.size] or parts[-1:] or [blank_rows(0)]
    return Rows(*(np.concatenate(column) for column in zip(*parts, strict=True)))
