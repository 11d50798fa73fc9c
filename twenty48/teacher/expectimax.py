"""Expectimax over any afterstate value function.

The tree is expanded a ply at a time. A transposition table merges equal afterstates within each ply, and
all leaves go to the value function in one batch, which lets it prefetch or run on a GPU.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from twenty48 import interrupt
from twenty48.config.teacher import Search
from twenty48.evaluation.agent import Agent
from twenty48.game.generators import mix
from twenty48.game.jit import inline, kernel, parallel
from twenty48.game.lanes import Lanes, equal, greater, halves, largest, load, pick, splat, store
from twenty48.game.lanes import add as add_lanes
from twenty48.game.lanes import bits as lane_bits
from twenty48.game.rules import count_empty, differs, nth_spawn, slide_all

# uint8 [N, 4, 4] afterstates to float32 [N] values. A finished game is worth 0.
ValueFunction = Callable[[np.ndarray], np.ndarray]

_DOWNGRADE_FROM = 15  # the tile 32768
_BOARDS_PER_BATCH = (4096, 256, 24, 4, 1, 1)  # by depth, so that a ply stays in the cache


class Ply(NamedTuple):
    """Distinct afterstates at one depth, ordered by the board whose search they belong to."""

    boards: np.ndarray  # uint8 [N, 4, 4]
    reach: np.ndarray  # float32 [N]: the probability of the spawns on the likeliest path here
    roots: np.ndarray  # int32 [N]


class Links(NamedTuple):
    """A row for each spawn on each parent, a 2 and then a 4 in each empty cell, and a column a move."""

    children: np.ndarray  # int32 [S, 4]: positions in the next ply, or -1 for an illegal move
    gains: np.ndarray  # float32 [S, 4]


class SearchAgent(Agent):
    """Plays by action values: the move's gain plus the value of its afterstate, searched `depth` plies."""

    gives_values = True

    def __init__(self, value: ValueFunction, search: Search, *, threaded: bool = True) -> None:
        """Turn `threaded` off for a value function that has threads of its own."""
        self.value, self.search, self._threaded = value, search, threaded

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        values = np.empty((len(boards), 4), np.float32)
        batch = _BOARDS_PER_BATCH[self.search.depth - 1]
        grain = max(1, batch // 8) if self._threaded else len(boards) + 1

        def fill(start: int, stop: int) -> None:
            for first in range(start, stop, batch):
                interrupt.check()
                rows = slice(first, min(first + batch, stop))
                values[rows] = self._action_values(boards[rows])

        parallel(fill, len(boards), grain=grain)
        return values

    def _action_values(self, boards: np.ndarray) -> np.ndarray:
        first, links = _first_ply(downgraded(boards) if self.search.downgrade else boards)
        return _add_gains(links, self._afterstate_values(first, self.search.depth - 1))

    def _afterstate_values(self, ply: Ply, depth: int) -> np.ndarray:
        if depth == 0 or not len(ply.boards):
            return self.value(ply.boards)
        if (unlikely := ply.reach < self.search.cutoff).any():
            values = np.empty(len(ply.boards), np.float32)
            values[unlikely] = self.value(ply.boards[unlikely])
            values[~unlikely] = self._afterstate_values(Ply(*(part[~unlikely] for part in ply)), depth)
            return values
        children, links = _expand(ply)
        return _back_up(ply.boards, links, self._afterstate_values(children, depth - 1))


@kernel
def downgraded(boards: np.ndarray) -> np.ndarray:
    """Boards with a 32768, with every tile above their largest missing one halved.

    The same moves merge the same tiles, on a board that is far better known to a learned value function.
    """
    result = np.empty_like(boards)
    for i in range(len(boards)):
        board = load(boards, i)
        if largest(board) >= _DOWNGRADE_FROM:
            missing = largest(board)
            while missing > 0 and lane_bits(equal(board, splat(missing))):
                missing -= 1
            if missing > 2:  # a halved tile must not come to equal one that spawns
                board = add_lanes(board, greater(board, splat(missing)))  # a mask is -1
        store(result, i, board)
    return result


@inline
def _new_link(links: Links, row: int, move: int, child: int, gain: int) -> None:
    links.children[row, move] = child
    links.gains[row, move] = gain


@kernel
def _first_ply(boards: np.ndarray) -> tuple[Ply, Links]:
    size = 4 * len(boards)
    ply = Ply(np.empty((size, 4, 4), np.uint8), np.ones(size, np.float32), np.empty(size, np.int32))
    links = Links(np.empty((len(boards), 4), np.int32), np.empty((len(boards), 4), np.float32))
    count = 0
    for i in range(len(boards)):
        board = load(boards, i)
        slid, gains = slide_all(board)
        for move in range(4):
            legal = differs(slid[move], board)
            store(ply.boards, count, slid[move])
            ply.roots[count] = i
            _new_link(links, i, move, count if legal else -1, gains[move])
            count += legal
    return Ply(ply.boards[:count], ply.reach[:count], ply.roots[:count]), links


@kernel
def _expand(ply: Ply) -> tuple[Ply, Links]:
    spawns_by_root = np.zeros(ply.roots[-1] + 1, np.int64)
    for i in range(len(ply.boards)):
        spawns_by_root[ply.roots[i]] += 2 * count_empty(load(ply.boards, i))
    spawns, slots = spawns_by_root.sum(), 64
    while slots < 6 * spawns_by_root.max():
        slots *= 2
    size = 4 * spawns
    children = Ply(np.empty((size, 4, 4), np.uint8), np.empty(size, np.float32), np.empty(size, np.int32))
    links = Links(np.empty((spawns, 4), np.int32), np.empty((spawns, 4), np.float32))
    count = _link_children(ply, children, links, np.full(slots, -1, np.int32))
    return Ply(children.boards[:count], children.reach[:count], children.roots[:count]), links


@inline
def _link_children(ply: Ply, children: Ply, links: Links, table: np.ndarray) -> int:
    count = row = first_of_root = 0
    for i in range(len(ply.boards)):
        if i and ply.roots[i] != ply.roots[i - 1]:
            first_of_root = count  # older entries of the table now count as empty
        parent = load(ply.boards, i)
        for spawn in range(2 * count_empty(parent)):
            board, chance = nth_spawn(parent, spawn)
            reach = np.float32(ply.reach[i] * chance)
            slid, gains = slide_all(board)
            for move in range(4):
                child, afterstate = -1, pick(slid, move)
                if differs(afterstate, board):
                    slot = _find(table, children.boards, afterstate, first_of_root)
                    child = table[slot]
                    if child < first_of_root:
                        child = table[slot] = count
                        count += 1
                        store(children.boards, child, afterstate)
                        children.reach[child], children.roots[child] = reach, ply.roots[i]
                    children.reach[child] = max(children.reach[child], reach)
                _new_link(links, row, move, child, pick(gains, move))
            row += 1
    return count


@inline
def _find(table: np.ndarray, boards: np.ndarray, board: Lanes, first_valid: int) -> np.uint64:
    """The slot that holds the board, or the free one where it belongs."""
    low, high = halves(board)
    last = np.uint64(len(table) - 1)
    slot = mix(low * np.uint64(32) + high) & last  # exponents have five bits
    while table[slot] >= first_valid and differs(load(boards, table[slot]), board):
        slot = (slot + np.uint64(1)) & last
    return slot


@inline
def _action_value(links: Links, row: int, move: int, values: np.ndarray) -> np.float32:
    child = links.children[row, move]
    return links.gains[row, move] + values[np.uint64(child)] if child >= 0 else np.float32(-np.inf)


@kernel
def _add_gains(links: Links, values: np.ndarray) -> np.ndarray:
    result = np.empty_like(links.gains)
    for row in range(len(result)):
        for move in range(4):
            result[row, move] = _action_value(links, row, move, values)
    return result


@kernel
def _back_up(parents: np.ndarray, links: Links, values: np.ndarray) -> np.ndarray:
    result = np.empty(len(parents), np.float32)
    row = 0
    for i in range(len(parents)):
        parent, expected = load(parents, i), 0.0
        for spawn in range(2 * count_empty(parent)):
            best = np.float32(-np.inf)
            for move in range(4):
                best = max(best, _action_value(links, row, move, values))
            if best != -np.inf:
                expected += nth_spawn(parent, spawn)[1] * best
            row += 1
        result[i] = expected
    return result
