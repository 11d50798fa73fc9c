"""-1 for the move that ends the game."""

import numpy as np

from twenty48.envs.table import Transition


def term(transition: Transition) -> np.ndarray:
    return np.where(transition.over, -1.0, 0.0)
