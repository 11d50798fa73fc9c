"""Afterstates and their values, sorted by layer and then by key."""

from typing import Any, NamedTuple

import numpy as np

from twenty48.game.jit import hot_kernel, inline

# Values are fixed-point. In float32, the errors of 3x3's thousand layers would reach the second decimal.
POINT = 2**15
UNKNOWN = -1


class Table(NamedTuple):
    keys: np.ndarray  # uint32 [N]
    values: np.ndarray  # int32 [N]: what perfect play gains from there on, or UNKNOWN until it is solved
    starts: np.ndarray  # int64 [layers + 1]: where each layer begins, and then N
    # uint32 [N / 2]: where each bucket begins. Keys spread evenly, so a bucket has about two
    buckets: np.ndarray


def unsolved_table(layers: list[np.ndarray]) -> Table:
    """From the sorted keys of each layer."""
    keys, starts = np.concatenate(layers), np.cumsum([0, *map(len, layers)])
    layers.clear()  # frees them before more is allocated
    buckets = np.full(len(keys) // 2 + 1, len(keys), np.uint32)
    table = Table(keys, np.full(len(keys), UNKNOWN, np.int32), starts, buckets)
    _fill_buckets(table)
    return table


def look_up(table: Table, layers: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The values, with UNKNOWN for afterstates that the table lacks."""
    values = np.empty(len(keys), np.int32)
    _look_up(table, layers, keys, values)
    return values


@inline
def value_of(table: Table, layer: int, key: np.uint32) -> int:
    start, stop = np.uint64(table.starts[layer]), np.uint64(table.starts[layer + 1])
    position = max(np.uint64(table.buckets[_bucket(start, stop, key)]), start)
    while position < stop:
        if table.keys[position] >= key:
            return table.values[position] if table.keys[position] == key else UNKNOWN
        position += np.uint64(1)
    return UNKNOWN


@inline
def _bucket(start: Any, stop: Any, key: np.uint32) -> Any:
    """Half the position that the key would have, if its layer's keys were spread exactly evenly."""
    return (start + (key * (stop - start) >> np.uint64(32))) >> np.uint64(1)


@hot_kernel
def _fill_buckets(table: Table) -> None:
    for layer in range(len(table.starts) - 1):
        start, stop = table.starts[layer], table.starts[layer + 1]
        for position in range(start, stop):
            bucket = _bucket(np.uint64(start), np.uint64(stop), table.keys[position])
            table.buckets[bucket] = min(table.buckets[bucket], position)


@hot_kernel
def _look_up(table: Table, layers: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(keys)):
        values[i] = value_of(table, layers[i], keys[i]) if layers[i] < len(table.starts) - 1 else UNKNOWN
