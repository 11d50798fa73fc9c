"""A trained n-tuple network as an agent."""

from functools import partial
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.learners.ntuple.endgames import values_with_tables
from twenty48.learners.ntuple.network import BASELINE_SIZE, afterstate_values, layout
from twenty48.learners.ntuple.settings import MAX_WEIGHTS, ModelSpec
from twenty48.search.endgames.agent import EndgameAgent
from twenty48.search.endgames.lookup import solved
from twenty48.search.expectimax import SearchAgent
from twenty48.search.settings import Search
from twenty48.storage.files import Arrays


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
    value = partial(afterstate_values, weights=weights, baseline=baseline, shape=shape)
    if not (endgames := network.endgames):
        return SearchAgent(value, search, network.objective)
    tables = solved(endgames.tables, [array for name, array in arrays.items() if name.startswith("table-")])
    if endgames.in_values:
        value = partial(values_with_tables, **value.keywords, tables=tables)
    return EndgameAgent(value, search, network.objective, tables, endgames.least_chance)
