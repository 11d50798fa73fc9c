"""What a reward term sees: a table of transitions, with a row for each game."""

from typing import NamedTuple

import numpy as np


class Transition(NamedTuple):
    """One move in each of N games, as reward terms see it. They must not change these arrays."""

    before: np.ndarray  # uint8 [N, rows, columns]
    moves: np.ndarray  # int [N]
    gains: np.ndarray  # int32 [N], in points
    moved: np.ndarray  # bool [N]: false where the move was illegal
    boards: np.ndarray  # uint8 [N, rows, columns], after the spawn
    over: np.ndarray  # bool [N]
