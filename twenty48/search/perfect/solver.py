"""Exact values of afterstates, by backward induction.

A move keeps the sum of the tiles, and a spawn adds 2 or 4. So one pass up the layers finds every afterstate
that can follow, and one pass down values each layer from the two above it.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.game.grid import make_grid
from twenty48.game.jit import hot_kernel, parallel
from twenty48.game.rules import count_empty, differs, nth_spawn, place, slide_all
from twenty48.game.settings import Game
from twenty48.search.perfect.keys import Coding, board_of, coding_of, encode, key_of
from twenty48.search.perfect.table import POINT, UNKNOWN, Table, look_up, unsolved_table, value_of

_MOST_AFTERSTATES = 40_000_000  # the whole of 3x3 has 31 million
_AFTERSTATES_FOR_A_THREAD = 2048


def solve(
    game: Game,
    afterstates: np.ndarray,
    known: Table | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Table:
    """A table of these afterstates and of those that can follow, up to the first that are `known`."""
    coding, last_layer = coding_of(game.shape), 2 ** (game.cells + 1)
    table = _explore(coding, afterstates, known, lambda layer: progress(min(layer / last_layer, 1) / 2))
    if known:
        for layer, (start, stop) in enumerate(zip(table.starts, table.starts[1:], strict=False)):
            table.values[start:stop] = look_up(known, np.full(stop - start, layer), table.keys[start:stop])
    sizes = np.diff(table.starts)
    for layer in np.flatnonzero(sizes)[::-1]:
        interrupt.check()
        arguments = coding, table, layer, game.four_chance
        parallel(_back_up, sizes[layer], *arguments, grain=_AFTERSTATES_FOR_A_THREAD)
        progress(1 - table.starts[layer] / len(table.keys) / 2)
    return table


def _explore(
    coding: Coding, afterstates: np.ndarray, known: Table | None, progress: Callable[[int], object]
) -> Table:
    """Both spawns count, even one without a chance, so that the table serves play under other odds."""
    first_layers, first_keys = encode(coding, afterstates)
    waiting = defaultdict(list, {int(n): [first_keys[first_layers == n]] for n in np.unique(first_layers)})
    layers: list[np.ndarray] = []
    count = 0
    while waiting:
        interrupt.check()
        progress(layer := min(waiting))
        keys = _distinct(np.concatenate(waiting.pop(layer)))
        layers += [keys[:0]] * (layer - len(layers)) + [keys]
        if (count := count + len(keys)) > _MOST_AFTERSTATES:
            raise InputError("no game reaches these boards, and they are too many to solve at once")
        if known:
            keys = keys[look_up(known, np.full(len(keys), layer), keys) == UNKNOWN]
        for exponent in (1, 2) if len(keys) else ():  # which is also how many layers the spawn leads up
            following = np.empty(4 * coding.rows * coding.columns * len(keys), np.uint32)
            waiting[layer + exponent].append(following[: _expand(coding, layer, keys, exponent, following)])
    return unsolved_table(layers)


def _distinct(keys: np.ndarray) -> np.ndarray:
    """Many times as fast as `np.unique`, which hashes."""
    keys.sort()
    return np.r_[keys[:1], keys[1:][keys[1:] != keys[:-1]]]


@hot_kernel
def _expand(coding: Coding, layer: int, keys: np.ndarray, exponent: int, following: np.ndarray) -> int:
    """Write the key of each afterstate that follows a spawn of this tile, and return their number."""
    grid, count = make_grid(coding.rows, coding.columns), 0
    for key in keys:
        afterstate = board_of(coding, layer, key)
        for cell in range(count_empty(afterstate, grid)):
            board = place(afterstate, cell, exponent, grid)
            slid = slide_all(board, grid)[0]
            for move in range(4):
                following[np.uint64(count)] = key_of(coding, slid[move])
                count += differs(slid[move], board)
    return count


@hot_kernel
def _back_up(start: int, stop: int, coding: Coding, table: Table, layer: int, four_chance: float) -> None:
    """An afterstate's value is the mean, over its spawns, of the best move's points and afterstate."""
    grid = make_grid(coding.rows, coding.columns)
    for position in range(table.starts[layer] + start, table.starts[layer] + stop):
        if table.values[position] != UNKNOWN:
            continue
        afterstate, expected = board_of(coding, layer, table.keys[position]), 0.0
        for spawn in range(2 * count_empty(afterstate, grid)):
            board, chance = nth_spawn(afterstate, spawn, grid, four_chance)
            slid, gains = slide_all(board, grid)
            best = 0
            for move in range(4):
                if differs(slid[move], board):
                    value = value_of(table, layer + 1 + spawn % 2, key_of(coding, slid[move]))
                    best = max(best, gains[move] * POINT + value)
            expected += chance * best
        table.values[position] = round(expected)
