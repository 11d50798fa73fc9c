"""A trained n-tuple network as an agent."""

from typing import Any

import numpy as np

from twenty48.config.base import checked
from twenty48.config.teacher import MAX_WEIGHTS, Network, Search
from twenty48.errors import InputError
from twenty48.storage import Arrays
from twenty48.teacher.expectimax import SearchAgent
from twenty48.teacher.ntuple import BASELINE_SIZE, afterstate_values, layout


def load_agent(
    spec: Any, arrays: Arrays, depth: int = 1, cutoff: float = 0, downgrade: bool = True
) -> SearchAgent:
    search = checked(Search, {"depth": depth, "cutoff": cutoff, "downgrade": downgrade})
    network = checked(Network, spec)
    weights, baseline = (arrays.get(name, np.zeros(0, np.float32)) for name in ("weights", "baseline"))
    fits = weights.shape == (network.size,) and baseline.shape in ((0,), (BASELINE_SIZE,))
    if not (fits and weights.dtype == baseline.dtype == np.float32 and network.size <= MAX_WEIGHTS):
        raise InputError("the weights do not fit the tuples that model.json describes")
    shape = layout(network)
    return SearchAgent(
        lambda boards: afterstate_values(boards, weights, baseline, shape), search, network.objective
    )
