"""The square of the merge term, which favours large merges."""

import numpy as np

from twenty48.envs.reward_terms import merge
from twenty48.envs.table import Transition


def term(transition: Transition) -> np.ndarray:
    return np.square(merge.term(transition))
