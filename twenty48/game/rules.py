"""The rules, for one board in a register. Only kernels can call these; `batch` serves Python."""

import numpy as np

from twenty48.game.generators import draw
from twenty48.game.grid import Grid
from twenty48.game.jit import inline
from twenty48.game.lanes import (
    Lanes,
    add,
    bits,
    both,
    count_bits,
    either,
    equal,
    greater,
    shuffle,
    shuffle_two,
    splat,
    subtract,
    sum_tiles_by_four,
    where,
)

Four = tuple[Lanes, Lanes, Lanes, Lanes]

_CELLS = np.arange(16).reshape(4, 4)
# [move, distance from the wall, line] -> cell
_LINES = np.array([_CELLS, _CELLS[::-1], _CELLS.T, _CELLS.T[::-1]])

_at_wall, _second, _third, _farthest = (shuffle(_LINES[:, distance].ravel()) for distance in range(4))
_vertical, _horizontal = (shuffle_two(start + np.r_[0:4, 16:20, 4:8, 20:24]) for start in (0, 8))
_up, _down, _left, _right = (
    shuffle_two((8 * (move % 2) + np.r_[0:8, 16:24])[np.argsort(_LINES[move].ravel())]) for move in range(4)
)
_shift_1, _shift_2, _shift_4, _shift_8 = (shuffle([16] * n + [*range(16 - n)]) for n in (1, 2, 4, 8))


@inline
def slide_all(board: Lanes, grid: Grid) -> tuple[Four, tuple[int, int, int, int]]:
    """The afterstates and score gains of up, down, left and right. An illegal move leaves the board as is."""
    # Each lane follows one line of one move, so the slide rule runs once for all 16.
    a, b, c, d = _at_wall(board), _second(board), _third(board), _farthest(board)
    a, b, zero = add(a, grid.outer_wall), add(b, grid.inner_wall), splat(0)

    gap = equal(c, zero)
    c, d = where(gap, d, c), where(gap, zero, d)
    gap = equal(b, zero)
    b, c, d = where(gap, c, b), where(gap, d, c), where(gap, zero, d)
    gap = equal(a, zero)
    a, b, c, d = where(gap, b, a), where(gap, c, b), where(gap, d, c), where(gap, zero, d)

    # A mask is -1, so subtracting it doubles the tile.
    merge_a = both(equal(a, b), greater(a, zero))
    a, b, c, d = subtract(a, merge_a), where(merge_a, c, b), where(merge_a, d, c), where(merge_a, zero, d)
    merge_b = both(equal(b, c), greater(b, zero))
    b, c, d = subtract(b, merge_b), where(merge_b, d, c), where(merge_b, zero, d)
    merge_c = both(equal(c, d), greater(c, zero))
    c, d = subtract(c, merge_c), where(merge_c, zero, d)

    # A line that merges at the wall has no third pair, so those two merges can share a value.
    gains = sum_tiles_by_four(either(both(merge_a, a), both(merge_c, c)), both(merge_b, b))
    a, b = subtract(a, grid.outer_wall), subtract(b, grid.inner_wall)
    near, far = _vertical(a, b), _vertical(c, d)
    up, down = _up(near, far), _down(near, far)
    near, far = _horizontal(a, b), _horizontal(c, d)
    return (up, down, _left(near, far), _right(near, far)), gains


@inline
def differs(board: Lanes, other: Lanes) -> bool:
    """A move is legal when its afterstate differs from the board."""
    return bits(equal(board, other)) != 0xFFFF


@inline
def empty_cells(board: Lanes, grid: Grid) -> Lanes:
    return equal(board, grid.outside)  # which is 0 in the cells, and equals no tile elsewhere


@inline
def count_empty(board: Lanes, grid: Grid) -> int:
    return count_bits(bits(empty_cells(board, grid)))


@inline
def tile_sum(board: Lanes) -> int:
    a, b, c, d = sum_tiles_by_four(board, splat(0))
    return a + b + c + d


@inline
def place(board: Lanes, nth_empty: int, exponent: int, grid: Grid) -> Lanes:
    """The board with a tile on its nth empty cell, counted from 0 in row order."""
    empty = empty_cells(board, grid)
    running = both(empty, splat(1))
    running = add(running, _shift_1(running))
    running = add(running, _shift_2(running))
    running = add(running, _shift_4(running))
    running = add(running, _shift_8(running))
    return where(both(empty, equal(running, splat(nth_empty + 1))), splat(exponent), board)


@inline
def spawn(board: Lanes, state: np.uint64, grid: Grid, four_chance: float) -> tuple[Lanes, np.uint64]:
    """The board with a 2 or a 4 on a uniformly chosen empty cell, and the generator's next state."""
    random, state = draw(state)
    nth_empty = ((random >> np.uint64(32)) * np.uint64(count_empty(board, grid))) >> np.uint64(32)
    is_four = (random & np.uint64(0xFFFFFFFF)) < np.uint64(2**32 * four_chance)
    return place(board, np.int64(nth_empty), 1 + is_four, grid), state  # type: ignore[arg-type]


@inline
def new_board(state: np.uint64, grid: Grid, four_chance: float) -> tuple[Lanes, np.uint64]:
    board, state = spawn(splat(0), state, grid, four_chance)
    return spawn(board, state, grid, four_chance)


@inline
def nth_spawn(board: Lanes, n: int, grid: Grid, four_chance: float) -> tuple[Lanes, float]:
    """One of the `2 * count_empty` spawns, a 2 and then a 4 for each cell, and its chance, which may be 0."""
    chance = four_chance if n & 1 else 1 - four_chance
    return place(board, n >> 1, 1 + (n & 1), grid), chance / count_empty(board, grid)
