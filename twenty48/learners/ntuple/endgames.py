"""Endgame tables inside an n-tuple value.

An afterstate that a table serves is worth its chance of the goal times the value of winning. The network
learns that value from the large tiles alone, with a mark in every free cell.
"""

import numpy as np

from twenty48.game.jit import hot_kernel, inline
from twenty48.game.lanes import Lanes, load, splat, store, where
from twenty48.learners.ntuple.network import Layout, add_baseline, afterstate_values
from twenty48.search.endgames.lookup import Solved, afterstate_chance, find

_MARK = 15  # an exponent that no small tile has, so that these boards get weights of their own
_NO_BASELINE = np.zeros(0, np.float32)


@inline
def seen_through(tables: Solved, afterstate: Lanes) -> tuple[Lanes, np.float32]:
    """The board that the network reads, and the factor on its value."""
    table, place, large = find(tables, afterstate)
    if table >= 0:
        chance = afterstate_chance(tables, table, afterstate, place, large)
        if chance >= 0:
            return where(large, afterstate, splat(_MARK)), np.float32(chance)
    return afterstate, np.float32(1)


def values_with_tables(
    boards: np.ndarray, weights: np.ndarray, baseline: np.ndarray, shape: Layout, tables: Solved
) -> np.ndarray:
    seen, factors = np.empty_like(boards), np.empty(len(boards), np.float32)
    _see_all_through(tables, boards, seen, factors)
    values = afterstate_values(seen, weights, _NO_BASELINE, shape)
    add_baseline(values, boards, baseline)
    return values * factors


@hot_kernel
def _see_all_through(tables: Solved, boards: np.ndarray, seen: np.ndarray, factors: np.ndarray) -> None:
    for i in range(len(boards)):
        board, factors[i] = seen_through(tables, load(boards, i))
        store(seen, i, board)
