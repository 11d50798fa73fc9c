"""Kernels that expand a search tree by one ply, and back its values up.

Whether a move is legal, or its afterstate new, is a coin toss to the processor, so they avoid branches.
For the same reason a ply holds whole registers, whatever the size of the board.
"""

import math
from typing import NamedTuple

import numpy as np

from twenty48.game.grid import Grid, grid_of, load_board, make_grid, sized
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import halves, load, store
from twenty48.game.rules import count_empty, differs, nth_spawn, slide_all

_ILLEGAL = np.float32(-np.inf)
_LOW_FACTOR, _HIGH_FACTOR = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class Ply(NamedTuple):
    """Afterstates at one depth, ordered by the board whose search they belong to."""

    boards: np.ndarray  # uint8 [N, 4, 4]
    reach: np.ndarray  # float32 [N]: the probability of the spawns on the likeliest path here
    roots: np.ndarray  # int32 [N]


class Links(NamedTuple):
    """A row for each position that a move is chosen in, and a column for each move."""

    children: np.ndarray  # uint32 [S, 4]: positions in the next ply
    rewards: np.ndarray  # float32 [S, 4], -inf for an illegal move


@inline
def reward(gain: int, move_reward: float) -> np.float32:
    return np.float32(move_reward) if move_reward else np.float32(gain)


@kernel
def _room_for(positions: int) -> tuple[Ply, Links]:
    size = 4 * positions + 1
    ply = Ply(np.empty((size, 4, 4), np.uint8), np.empty(size, np.float32), np.empty(size, np.int32))
    return ply, Links(np.empty((positions, 4), np.uint32), np.empty((positions, 4), np.float32))


@kernel
def first_ply(boards: np.ndarray, move_reward: float) -> tuple[Ply, Links]:
    ply, links = _room_for(len(boards))
    count = _link_roots(grid_of(boards), boards, ply, links, move_reward)
    return Ply(ply.boards[:count], ply.reach[:count], ply.roots[:count]), links


@sized
def _link_roots(grid: Grid, boards: np.ndarray, ply: Ply, links: Links, move_reward: float) -> int:
    count = 0
    for i in range(len(boards)):
        board = load_board(boards, i)
        slid, gains = slide_all(board, grid)
        for move in range(4):
            legal = differs(slid[move], board)
            store(ply.boards, count, slid[move])
            ply.reach[count], ply.roots[count] = 1, i
            links.children[i, move] = count * legal
            links.rewards[i, move] = reward(gains[move], move_reward) if legal else _ILLEGAL
            count += legal
    return count


@kernel
def expand(ply: Ply, move_reward: float, shape: tuple[int, int], four_chance: float) -> tuple[Ply, Links]:
    """Every spawn and then every move. Equal afterstates of one root are merged."""
    spawns, grid = np.zeros(ply.roots[-1] + 1, np.int64), make_grid(shape[0], shape[1])
    for i in range(len(ply.boards)):
        spawns[ply.roots[i]] += 2 * count_empty(load(ply.boards, i), grid)
    children, links = _room_for(spawns.sum())
    table = np.zeros(1 << _table_bits(spawns.max()), np.uint32)
    count = _link_children(grid, ply, spawns, children, links, table, move_reward, four_chance)
    return Ply(children.boards[:count], children.reach[:count], children.roots[:count]), links


@inline
def _table_bits(spawns: int) -> int:
    return max(10, math.ceil(math.log2(16 * max(spawns, 1))))


@sized
def _link_children(
    grid: Grid,
    ply: Ply,
    spawns: np.ndarray,
    children: Ply,
    links: Links,
    table: np.ndarray,
    move_reward: float,
    four_chance: float,
) -> int:
    """`table` is the transposition table: by hash, one more than the position of the latest child.

    A clash only costs a repeated child. Each root uses a part that fits its own size, and ignores entries of
    earlier roots, so its result does not depend on the rest of the batch.
    """
    count = row = first_of_root = np.int64(0)
    shift = np.uint64(0)
    for i in range(len(ply.boards)):
        root, parent = ply.roots[i], load(ply.boards, i)
        if i == 0 or root != ply.roots[i - 1]:
            first_of_root, shift = count, np.uint64(64 - _table_bits(spawns[root]))
        for spawn in range(2 * count_empty(parent, grid)):
            board, chance = nth_spawn(parent, spawn, grid, four_chance)
            reach = np.float32(ply.reach[i] * chance)
            slid, gains = slide_all(board, grid)
            for move in range(4):
                low, high = halves(slid[move])
                slot = (low * _LOW_FACTOR + high * _HIGH_FACTOR) >> shift
                entry, fresh = np.int64(table[slot]), np.uint64(count)
                # The afterstate is written as a new child in any case, and counted only if it is one.
                store(children.boards, count, slid[move])
                children.reach[fresh], children.roots[fresh] = reach, root
                latest = load(children.boards, max(entry - 1, 0))
                seen = (entry > first_of_root) & ~differs(latest, slid[move])
                legal = differs(slid[move], board)
                child = np.uint64(entry - 1) if seen & legal else fresh
                children.reach[child] = max(children.reach[child], reach)
                table[slot] = np.int64(child) + 1 if legal else entry
                links.children[np.uint64(row), move] = np.int64(child) * legal
                links.rewards[np.uint64(row), move] = reward(gains[move], move_reward) if legal else _ILLEGAL
                count += legal & ~seen
            row += 1
    return int(count)


@kernel
def action_values(links: Links, values: np.ndarray) -> np.ndarray:
    """Each link's reward plus its child's value."""
    result = links.rewards.copy()
    if len(values):
        for row in range(len(result)):
            for move in range(4):
                result[row, move] += values[links.children[row, move]]
    return result


@kernel
def back_up(
    parents: np.ndarray, links: Links, values: np.ndarray, shape: tuple[int, int], four_chance: float
) -> np.ndarray:
    """For each parent, the mean over its spawns of the best move's value, which is 0 if there is none."""
    result, moves = np.empty(len(parents), np.float32), action_values(links, values)
    row, grid = np.uint64(0), make_grid(shape[0], shape[1])
    for i in range(len(parents)):
        parent, expected = load(parents, i), 0.0
        for spawn in range(2 * count_empty(parent, grid)):
            best = max(max(moves[row, 0], moves[row, 1]), max(moves[row, 2], moves[row, 3]))
            expected += nth_spawn(parent, spawn, grid, four_chance)[1] * (0 if best == _ILLEGAL else best)
            row += np.uint64(1)
        result[i] = expected
    return result
