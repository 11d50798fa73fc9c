"""A trained n-tuple network as an agent."""

from typing import Any

import numpy as np

from twenty48.config.base import checked
from twenty48.config.teacher import MAX_WEIGHTS, Search, Tables
from twenty48.errors import InputError
from twenty48.storage import Arrays
from twenty48.teacher.expectimax import SearchAgent
from twenty48.teacher.ntuple import afterstate_values, layout


def load_agent(
    spec: Any, arrays: Arrays, depth: int = 1, cutoff: float = 0, downgrade: bool = True
) -> SearchAgent:
    search = checked(Search, {"depth": depth, "cutoff": cutoff, "downgrade": downgrade})
    tables, weights = checked(Tables, spec), arrays.get("weights", np.zeros(0))
    if weights.shape != (tables.size,) or weights.dtype != np.float32 or tables.size > MAX_WEIGHTS:
        raise InputError("the weights do not fit the tuples that model.json describes")
    shape = layout(tables)
    return SearchAgent(lambda boards: afterstate_values(boards, weights, shape), search)
