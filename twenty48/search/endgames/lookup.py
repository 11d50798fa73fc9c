"""Solved tables in play.

One serves a board whose largest tiles lie as one of its layouts, in any orientation. They must be distinct,
and the smallest must be the goal: the new tile is to merge with it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.game.downgrading import downgrade
from twenty48.game.grid import make_grid
from twenty48.game.jit import hot_kernel, inline
from twenty48.game.lanes import (
    Lanes,
    bits,
    count_bits,
    equal,
    greater,
    lane,
    largest,
    load,
    pick,
    splat,
    subtract,
)
from twenty48.game.rules import slide_all
from twenty48.game.symmetry import TRANSFORMED_MOVE, transform_one
from twenty48.search.endgames.index import CERTAIN, Index, chance_at, entry, entry_after_move, index, one_of
from twenty48.search.endgames.settings import MOST_TABLES, Endgame

_EACH_STEP = np.float32(1 / CERTAIN)


class Solved(NamedTuple):
    indices: Index
    chances: tuple[np.ndarray, ...]  # always MOST_TABLES, so that kernels are compiled once
    within: np.ndarray  # bool [65536], by a bit for each cell: they are all large in some layout's image


def solved(endgames: Sequence[Endgame], chances: Sequence[np.ndarray]) -> Solved:
    if [(each.shape, each.dtype) for each in chances] != [((each.size,), np.uint16) for each in endgames]:
        raise InputError("the endgame tables do not fit their description")
    views = [each.view() for each in [*chances, *[np.zeros(0, np.uint16)] * (MOST_TABLES - len(chances))]]
    for view in views:
        view.flags.writeable = False
    indices = index(endgames)
    within = indices.places.max(axis=0) >= 0
    for cell in range(16):
        by_cell = within.reshape(-1, 2, 1 << cell)
        by_cell[:, 0] |= by_cell[:, 1]
    return Solved(indices, tuple(views), within)


@inline
def is_astray(tables: Solved | None, board: Lanes, exponent: int) -> bool:
    """Its tiles from `exponent` up are no part of any layout."""
    if tables is None:
        return False
    return not tables.within[np.uint64(bits(greater(board, splat(exponent - 1))))]


@inline
def find(tables: Solved, board: Lanes) -> tuple[int, int, Lanes]:
    """The first table that serves the board, or -1, the board's place, and a mask of its large tiles."""
    for table in range(len(tables.indices.exponent)):
        goal = tables.indices.exponent[table]
        large = greater(board, splat(goal - 1))
        place = np.int64(tables.indices.places[table, np.uint64(bits(large))])
        if place >= 0 and bits(equal(board, splat(goal))):
            present = 0
            for cell in range(16):
                present |= 1 << lane(board, cell)
            if count_bits(present >> goal) == count_bits(bits(large)):
                return table, int(place), large
    return -1, 0, board


@inline
def afterstate_chance(tables: Solved, table: int, afterstate: Lanes, place: int, large: Lanes) -> Any:
    """For what `find` has found. It is negative beyond the table's last layer."""
    # A mask is -1, so subtracting it lifts the large tiles above the goal.
    position = entry(one_of(tables.indices, table), subtract(afterstate, large), place)
    return _EACH_STEP * tables.chances[table][np.uint64(position)] if position >= 0 else np.float32(-1)


def move_chances(tables: Solved, boards: np.ndarray) -> np.ndarray:
    """float32 [N, 4]: each move's chance of the goal, or zeros if no table serves the board.

    A board whose goal is beyond every table's is looked up downgraded.
    """
    chances = np.zeros((len(boards), 4), np.float32)
    _move_chances(tables, boards, tables.indices.exponent.max(), chances)
    return chances


@hot_kernel
def _move_chances(tables: Solved, boards: np.ndarray, highest_goal: int, chances: np.ndarray) -> None:
    for i in range(len(boards)):
        board = load(boards, i)
        table, place, large = find(tables, board)
        while table < 0 and _fills_a_formation(tables, greater(board, splat(highest_goal))):
            lower = downgrade(board, largest(board))
            if largest(lower) == largest(board):
                break
            board = lower
            table, place, large = find(tables, board)
        if table >= 0:
            own, grid = one_of(tables.indices, table), make_grid(4, 4)
            drawn = transform_one(subtract(board, large), place & 7, grid)
            afterstates = slide_all(drawn, grid)[0]
            for move in range(4):
                position = entry_after_move(own, drawn, pick(afterstates, TRANSFORMED_MOVE[place & 7, move]))
                chances[i, move] = _EACH_STEP * chance_at(position, tables.chances[table], 0)


@inline
def _fills_a_formation(tables: Solved, large: Lanes) -> bool:
    """Its tiles above every goal are as many as some table has large ones."""
    for table in range(len(tables.indices.exponent)):
        if count_bits(bits(large)) >= 16 - count_bits(bits(load(tables.indices.used, table))):
            return True
    return False
