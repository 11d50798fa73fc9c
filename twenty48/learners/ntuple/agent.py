"""A trained n-tuple network as an agent."""

from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.parts import shipped
from twenty48.core.settings import checked
from twenty48.learners.ntuple.network import BASELINE_SIZE, afterstate_values, layout
from twenty48.learners.ntuple.settings import MAX_WEIGHTS, ModelSpec
from twenty48.search.expectimax import SearchAgent
from twenty48.search.settings import Search
from twenty48.storage.files import Arrays


@shipped
def load_agent(
    spec: Any, arrays: Arrays, depth: int = 1, cutoff: float = 0, downgrade: bool = True
) -> SearchAgent:
    search = checked(Search, {"depth": depth, "cutoff": cutoff, "downgrade": downgrade})
    network = checked(ModelSpec, spec)
    weights, baseline = (arrays.get(name, np.zeros(0)) for name in ("weights", "baseline"))
    fits = weights.shape == (network.size,) and baseline.shape in ((0,), (BASELINE_SIZE,))
    if not (fits and weights.dtype == baseline.dtype == np.float32 and network.size <= MAX_WEIGHTS):
        raise InputError("the weights do not fit the tuples that model.json describes")
    shape = layout(network)
    return SearchAgent(
        lambda boards: afterstate_values(boards, weights, baseline, shape), search, network.objective
    )
