"""Dense descriptions of afterstates, for networks."""

import math

import numpy as np

from twenty48.game.grid import Grid, grid_of, load_board, sized, store_board
from twenty48.game.jit import hot_kernel, inline, kernel, parallel
from twenty48.game.lanes import Lanes, lane, largest, pick
from twenty48.game.rules import count_empty, differs, nth_spawn, slide_all
from twenty48.game.settings import STANDARD, Game

MOVE_FEATURES = 14
# What a reward's logarithm, the merges and the exponent sum are divided by: ours, and the published ones.
SCALES = ((17 * math.log(2), 12.0, 128.0), (17.0, 24.0, 272.0))


def move_features(boards: np.ndarray, published: bool = False) -> np.ndarray:
    """float32 [N, 4, 14], roughly in [0, 1], and all zero for an illegal move.

    Of each move's afterstate: legal, log reward, empty cells, largest exponent, largest in a corner, row
    and column monotonicity, smoothness, merges on offer, exponent sum, and the log reward of each next move.
    `published` scales them as reflex-2048 does, and weighs monotonicity by the size of each step.
    """
    features = np.zeros((len(boards), 4, MOVE_FEATURES), np.float32)
    parallel(_move_features, len(boards), boards, published, features, grain=1024)
    return features


@inline
def _lines(
    board: Lanes, count: int, length: int, across: int, along: int, weighted: bool
) -> tuple[float, int, int]:
    """Over `count` parallel lines: their monotonicity, the steps between neighbours, and equal pairs."""
    ordered, steps, equal = 0.0, 0, 0
    for line in range(count):
        rising = falling = 0
        for k in range(length - 1):
            a, b = lane(board, line * across + k * along), lane(board, line * across + (k + 1) * along)
            rising += max(b - a, 0) if weighted else a <= b
            falling += max(a - b, 0) if weighted else a >= b
            if a and b:
                steps, equal = steps + abs(a - b), equal + (a == b)
        whole = rising + falling if weighted else length - 1
        ordered += max(rising, falling) / whole if whole else 1.0
    return ordered / count, steps, equal


@hot_kernel
def _move_features(start: int, stop: int, boards: np.ndarray, published: bool, features: np.ndarray) -> None:
    _features_loop(grid_of(boards), start, stop, boards, published, features)


@sized
def _features_loop(
    grid: Grid, start: int, stop: int, boards: np.ndarray, published: bool, features: np.ndarray
) -> None:
    per_log, per_merges, per_sum = SCALES[int(published)]
    height, width = grid.rows, grid.columns
    cells, bottom, right = height * width, 4 * (height - 1), width - 1
    for i in range(start, stop):
        board = load_board(boards, i)
        slid, gains = slide_all(board, grid)
        for move in range(4):
            after, row = pick(slid, move), features[i, move]
            if not differs(after, board):
                continue
            rows = _lines(after, height, width, 4, 1, published)
            columns = _lines(after, width, height, 1, 4, published)
            corner = max(lane(after, 0), lane(after, right), lane(after, bottom), lane(after, bottom + right))
            row[0], row[1], row[2] = (
                1,
                np.log1p(pick(gains, move)) / per_log,
                count_empty(after, grid) / cells,
            )
            row[3], row[4] = largest(after) / 17, corner == largest(after)
            row[5], row[6] = rows[0], columns[0]
            steps = (rows[1] + columns[1]) / (2 * cells - height - width)
            row[7] = -steps / 17 if published else 1 / (1 + steps)
            row[8] = (rows[2] + columns[2]) / per_merges
            for cell in range(16):
                row[9] += lane(after, cell) / per_sum
            for follow_up, gain in enumerate(slide_all(after, grid)[1]):
                row[10 + follow_up] = np.log1p(gain) / per_log


@kernel
def pending_score(boards: np.ndarray) -> np.ndarray:
    """float32 [N]: the score of merging equal tiles until all differ, wherever they lie.

    A move's gain plus its afterstate's pending score is the same for all moves.
    """
    pending = np.zeros(len(boards), np.float32)
    for i in range(len(boards)):
        board, merged = load_board(boards, i), 0
        for cell in range(16):
            tile = (1 << lane(board, cell)) & ~1
            while merged & tile:
                merged, tile = merged - tile, 2 * tile
                pending[i] += tile
            merged += tile
    return pending


def spawn_outcomes(afterstates: np.ndarray, game: Game = STANDARD) -> tuple[np.ndarray, ...]:
    """Every board that a spawn can give, the afterstate that it comes from, and its probability."""
    return _spawn_outcomes(afterstates, game.four_chance)


@kernel
def _spawn_outcomes(afterstates: np.ndarray, four_chance: float) -> tuple[np.ndarray, ...]:
    grid, most = grid_of(afterstates), 2 * afterstates.size
    boards = np.empty((most, grid.rows, grid.columns), np.uint8)
    origins, chances, count = np.empty(most, np.int64), np.empty(most), 0
    for i in range(len(afterstates)):
        after = load_board(afterstates, i)
        for spawn in range(2 * count_empty(after, grid)):
            board, chances[count] = nth_spawn(after, spawn, grid, four_chance)
            store_board(boards, count, board)
            origins[count] = i
            count += chances[count] > 0
    return boards[:count], origins[:count], chances[:count]
