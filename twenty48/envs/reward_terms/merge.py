"""log2 of the move's score gain, or 0 without a merge."""

import numpy as np

from twenty48.envs.table import Transition


def term(transition: Transition) -> np.ndarray:
    return np.log2(np.maximum(transition.gains, 1))
