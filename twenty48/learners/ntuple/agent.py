"""A trained n-tuple network as an agent."""

from functools import partial
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.learners.ntuple.network import BASELINE_SIZE, Network, afterstate_values, layout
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
    model = checked(ModelSpec, spec)
    weights, baseline = (arrays.get(name, np.zeros(0)) for name in ("weights", "baseline"))
    fits = weights.shape == (model.size,) and baseline.shape in ((0,), (BASELINE_SIZE,))
    if not (fits and weights.dtype == baseline.dtype == np.float32 and model.size <= MAX_WEIGHTS):
        raise InputError("the weights do not fit the tuples that model.json describes")
    network = Network(weights, layout(model), baseline)
    if not (endgames := model.endgames):
        return SearchAgent(partial(afterstate_values, network), search, model.objective, game=model.game)
    tables = solved(endgames.tables, [array for name, array in arrays.items() if name.startswith("table-")])
    value = partial(afterstate_values, network._replace(tables=tables) if endgames.in_values else network)
    return EndgameAgent(value, search, model.objective, tables, endgames.least_chance)
