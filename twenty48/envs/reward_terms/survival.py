"""1 for every move."""

import numpy as np

from twenty48.envs.table import Transition


def term(transition: Transition) -> np.ndarray:
    return np.ones(len(transition.gains))
