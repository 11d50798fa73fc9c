"""The move's score gain."""

import numpy as np

from twenty48.envs.table import Transition


def term(transition: Transition) -> np.ndarray:
    return transition.gains
