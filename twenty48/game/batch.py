"""The rules on batches of boards: contiguous uint8 [N, rows, columns], as `as_boards` gives them.

Moves depend only on the boards' shape. Whatever spawns a tile also takes the game.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.game.grid import Grid, grid_of, load_board, sized, store_board
from twenty48.game.jit import hot_kernel, inline, kernel, parallel
from twenty48.game.lanes import Lanes, pick
from twenty48.game.rules import differs, new_board, slide_all, spawn, tile_sum
from twenty48.game.settings import STANDARD, Game


class Afterstates(NamedTuple):
    boards: np.ndarray  # uint8 [N, 4, rows, columns]: each move's result before the spawn
    gains: np.ndarray  # int32 [N, 4]
    legal: np.ndarray  # bool [N, 4]


class Step(NamedTuple):
    gains: np.ndarray  # int32 [N]
    moved: np.ndarray  # bool [N]: false where the move was illegal and changed nothing
    legal: np.ndarray  # bool [N, 4], on the new boards: all false when the game is over


def new_boards(states: np.ndarray, game: Game = STANDARD) -> np.ndarray:
    """Starting boards. Advances the generator states in place."""
    boards = np.empty((len(states), game.rows, game.columns), np.uint8)
    _new_boards(boards, states, game.four_chance)
    return boards


def afterstates(boards: np.ndarray) -> Afterstates:
    n, rows, columns = boards.shape
    slid = np.empty((n, 4, rows, columns), np.uint8)
    result = Afterstates(slid, np.empty((n, 4), np.int32), np.empty((n, 4), bool))
    parallel(_afterstates, n, boards, result)
    return result


@kernel
def legal_moves(boards: np.ndarray) -> np.ndarray:
    legal = np.empty((len(boards), 4), np.bool_)
    _legal_loop(grid_of(boards), boards, legal)
    return legal


@kernel
def tile_sums(boards: np.ndarray) -> np.ndarray:
    sums = np.empty(len(boards), np.int64)
    for i in range(len(boards)):
        sums[i] = tile_sum(load_board(boards, i))
    return sums


def in_chunks(function: Callable[[np.ndarray], np.ndarray], boards: np.ndarray, size: int) -> np.ndarray:
    """`function(boards)`, from calls on at most `size` boards each."""
    if len(boards) <= size:
        return function(boards)
    return np.concatenate([function(boards[start : start + size]) for start in range(0, len(boards), size)])


def step(boards: np.ndarray, states: np.ndarray, moves: np.ndarray, game: Game = STANDARD) -> Step:
    """Play one move and one spawn in each game, changing `boards` and `states` in place."""
    n = len(boards)
    if states.shape != (n,):
        raise InputError(f"{n} boards need {n} generators, not {states.shape}")
    if boards.shape[1:] != game.shape:
        raise InputError(f"boards of shape {boards.shape} do not belong to the game {game}")
    result = Step(np.empty(n, np.int32), np.empty(n, bool), np.empty((n, 4), bool))
    parallel(step_range, n, boards, states, as_moves(moves, n), game.four_chance, *result)
    return result


def as_moves(moves: np.ndarray, count: int) -> np.ndarray:
    """Checked moves, as kernels take them."""
    if moves.shape != (count,):
        raise InputError(f"{count} boards need {count} moves, not {moves.shape}")
    # NumPy's test would be a tenth of a single game's step.
    if moves.dtype.kind not in "iu" or (moves.item() if count == 1 else np.bitwise_or.reduce(moves)) >> 2:
        raise InputError(f"a move is 0 (up), 1 (down), 2 (left) or 3 (right), not {np.unique(moves)}")
    return np.ascontiguousarray(moves, np.int64)


@inline
def _write_legal(board: Lanes, grid: Grid, legal: np.ndarray, row: int) -> None:
    results = slide_all(board, grid)[0]
    for move in range(4):
        legal[row, move] = differs(results[move], board)


@sized
def _legal_loop(grid: Grid, boards: np.ndarray, legal: np.ndarray) -> None:
    for i in range(len(boards)):
        _write_legal(load_board(boards, i), grid, legal, i)


@hot_kernel
def _new_boards(boards: np.ndarray, states: np.ndarray, four_chance: float) -> None:
    grid = grid_of(boards)
    for i in range(len(boards)):
        board, states[i] = new_board(states[i], grid, four_chance)
        store_board(boards, i, board)


@hot_kernel
def _afterstates(start: int, stop: int, boards: np.ndarray, after: Afterstates) -> None:
    _afterstates_loop(grid_of(boards), start, stop, boards, after)


@sized
def _afterstates_loop(grid: Grid, start: int, stop: int, boards: np.ndarray, after: Afterstates) -> None:
    results, gains, legal = after
    for i in range(start, stop):
        board = load_board(boards, i)
        slid, scored = slide_all(board, grid)
        for move in range(4):
            store_board(results, 4 * i + move, slid[move])
            gains[i, move] = scored[move]
            legal[i, move] = differs(slid[move], board)


@hot_kernel
def step_range(start: int, stop: int, boards: np.ndarray, *others: Any) -> None:
    _step_loop(grid_of(boards), start, stop, boards, *others)


@sized
def _step_loop(
    grid: Grid,
    start: int,
    stop: int,
    boards: np.ndarray,
    states: np.ndarray,
    moves: np.ndarray,
    four_chance: float,
    gains: np.ndarray,
    moved: np.ndarray,
    legal: np.ndarray,
) -> None:
    for i in range(start, stop):
        board = load_board(boards, i)
        slid, scored = slide_all(board, grid)
        result = pick(slid, moves[i])
        gains[i] = pick(scored, moves[i])
        moved[i] = differs(result, board)
        if moved[i]:
            board, states[i] = spawn(result, states[i], grid, four_chance)
            store_board(boards, i, board)
        _write_legal(board, grid, legal, i)
