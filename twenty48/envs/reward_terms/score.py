"""The move's score gain."""

import numpy as np

from twenty48.core.parts import shipped
from twenty48.envs.table import Transition


@shipped
def term(transition: Transition) -> np.ndarray:
    return transition.gains
