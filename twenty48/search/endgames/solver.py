"""Backward induction, a layer at a time. All sums are of integers, so every machine gets the same table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from twenty48.game.grid import make_grid
from twenty48.game.jit import hot_kernel, kernel, parallel
from twenty48.game.lanes import either, load, permute
from twenty48.game.rules import slide_all
from twenty48.search.endgames.index import Index, chance_at, entry_after_move, half, index
from twenty48.search.endgames.settings import Endgame

_ENTRIES_FOR_A_THREAD = 20_000


class Halves(NamedTuple):
    """All the ways to fill one half, ordered by sum and then by rank."""

    lanes: np.ndarray  # uint8 [N, 16], as `Index.orders` gathers them
    empty: np.ndarray  # int64 [N]: how many cells are
    starts: np.ndarray  # by sum
    # int64 [M, 3]: for each empty cell, the half's rank, and its ranks with a 2 and a 4 there
    spawns: np.ndarray
    spawn_starts: np.ndarray  # by half


class Problem(NamedTuple):
    entries: Index
    first: Halves
    second: Halves
    large_tiles: np.ndarray  # uint8 [layouts, 16], distinct, so that they never merge
    scatter: np.ndarray  # uint8 [layouts, 16]: takes the halves' lanes to the free cells
    starts: np.ndarray  # of the layers


class Solver:
    """Call `solve` for each layer from the last down. To resume, `recall` the two that were solved last."""

    def __init__(self, endgame: Endgame) -> None:
        own, large = Index(*(field[0] for field in index([endgame]))), endgame.formation.large
        tiles = (large * (endgame.exponent + np.cumsum(large, axis=1))).astype(np.uint8)
        scatter = np.full(large.shape, 7, np.uint8)  # no half fills this lane
        scatter[~large] = np.tile(np.flatnonzero(own.used), len(large))
        first, second = _halves(endgame, 0), _halves(endgame, 1)
        self._problem = Problem(own, first, second, tiles, scatter, endgame.layer_starts)
        self._sizes = endgame.layer_sizes
        self._above = (np.zeros(0, np.uint16),) * 2  # chances with a move to be made, after a 2 and a 4

    def solve(self, layer: int) -> np.ndarray:
        """The chances of the layer's afterstates."""
        chances = self._filled(_average_spawns, layer, self._above)
        self.recall(layer, chances)
        return chances

    def recall(self, layer: int, chances: np.ndarray) -> None:
        self._above = self._filled(_best_moves, layer, chances), self._above[0]

    def _filled(self, fill: Callable[..., None], layer: int, source: object) -> np.ndarray:
        result = np.empty(self._sizes[layer], np.uint16)
        grain = 1 + layer * _ENTRIES_FOR_A_THREAD // (1 + len(result))
        parallel(fill, layer + 1, self._problem, layer, source, result, grain=grain)
        return result


def _halves(endgame: Endgame, side: int) -> Halves:
    cells = endgame.half_sizes[side]
    each = half(endgame, cells)
    codes = np.argsort(each.sums, kind="stable")
    lanes = np.zeros((len(codes), 16), np.uint8)
    lanes[:, 8 * side : 8 * side + cells] = exponents = each.exponents[codes]
    holders, empty_cells = np.nonzero(exponents == 0)
    spawned = codes[holders, None] + np.arange(3) * endgame.exponent ** empty_cells[:, None]
    empty = (exponents == 0).sum(axis=1)
    return Halves(lanes, empty, np.cumsum([0, *each.counts]), each.ranks[spawned], np.r_[0, np.cumsum(empty)])


@kernel
def _average_spawns(
    start: int, stop: int, problem: Problem, layer: int, higher: tuple, chances: np.ndarray
) -> None:
    """A spawn in the first half leads to another row, and one in the second to another column."""
    index, first, second, _, _, layer_starts = problem
    layouts, blocks, widths = index.layouts, index.blocks, index.widths
    totals = np.empty(widths.max() * layouts, np.uint32)
    for a in range(start, stop):
        b = layer - a
        width, columns = widths[b] * layouts, second.starts[b]
        spawns = second.spawns[second.spawn_starts[columns] : second.spawn_starts[columns + widths[b]]]
        outcomes = np.repeat(10 * second.empty[columns : columns + widths[b]], layouts).astype(np.float64)
        for rank in range(first.starts[a + 1] - first.starts[a]):
            own = first.starts[a] + rank
            totals[:width] = 0
            for step, tenths, above in ((1, 9, higher[0]), (2, 1, higher[1])):
                if layer + step >= len(layer_starts) - 1:
                    continue
                origin, weight = layer_starts[layer + step], np.uint32(tenths)
                for spawn in range(first.spawn_starts[own], first.spawn_starts[own + 1]):
                    row = above[blocks[a + step, b] - origin + first.spawns[spawn, step] * width :]
                    for j in range(width):
                        totals[j] += weight * row[j]
                row = above[blocks[a, b + step] - origin + rank * widths[b + step] * layouts :]
                for layout in range(layouts):
                    for k in range(len(spawns)):
                        column = np.uint64(spawns[k, 0] * layouts + layout)
                        totals[column] += weight * row[np.uint64(spawns[k, step] * layouts + layout)]
            out, more = chances[blocks[a, b] - layer_starts[layer] + rank * width :], 10 * first.empty[own]
            for j in range(width):
                out[j] = np.int32(totals[j] / max(outcomes[j] + more, 1) + 0.5)


@hot_kernel
def _best_moves(
    start: int, stop: int, problem: Problem, layer: int, chances: np.ndarray, best: np.ndarray
) -> None:
    index, first, second, large_tiles, scatter, layer_starts = problem
    origin = layer_starts[layer]
    for a in range(start, stop):
        b = layer - a
        position = np.uint64(index.blocks[a, b] - origin)
        for row in range(first.starts[a], first.starts[a + 1]):
            for column in range(second.starts[b], second.starts[b + 1]):
                free = either(load(first.lanes, row), load(second.lanes, column))
                for layout in range(len(scatter)):
                    board = either(permute(free, load(scatter, layout)), load(large_tiles, layout))
                    up, down, left, right = slide_all(board, make_grid(4, 4))[0]
                    best[position] = max(
                        chance_at(entry_after_move(index, board, up), chances, origin),
                        chance_at(entry_after_move(index, board, down), chances, origin),
                        chance_at(entry_after_move(index, board, left), chances, origin),
                        chance_at(entry_after_move(index, board, right), chances, origin),
                    )
                    position += np.uint64(1)
