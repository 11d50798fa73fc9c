"""Dense descriptions of afterstates, for networks."""

import math

import numpy as np

from twenty48.game.jit import hot_kernel, inline, kernel, parallel
from twenty48.game.lanes import Lanes, lane, largest, load, pick, store
from twenty48.game.rules import count_empty, differs, nth_spawn, slide_all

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
def _lines(board: Lanes, across: int, along: int, weighted: bool) -> tuple[float, int, int]:
    """Over four parallel lines: their monotonicity, the steps between neighbouring tiles, and equal pairs."""
    ordered, steps, equal = 0.0, 0, 0
    for line in range(4):
        rising = falling = 0
        for k in range(3):
            a, b = lane(board, line * across + k * along), lane(board, line * across + (k + 1) * along)
            rising += max(b - a, 0) if weighted else a <= b
            falling += max(a - b, 0) if weighted else a >= b
            if a and b:
                steps, equal = steps + abs(a - b), equal + (a == b)
        whole = rising + falling if weighted else 3
        ordered += max(rising, falling) / whole if whole else 1.0
    return ordered / 4, steps, equal


@hot_kernel
def _move_features(start: int, stop: int, boards: np.ndarray, published: bool, features: np.ndarray) -> None:
    per_log, per_merges, per_sum = SCALES[int(published)]
    for i in range(start, stop):
        board = load(boards, i)
        slid, gains = slide_all(board)
        for move in range(4):
            after, row = pick(slid, move), features[i, move]
            if not differs(after, board):
                continue
            rows, columns = _lines(after, 4, 1, published), _lines(after, 1, 4, published)
            corner = max(lane(after, 0), lane(after, 3), lane(after, 12), lane(after, 15))
            row[0], row[1], row[2] = 1, np.log1p(pick(gains, move)) / per_log, count_empty(after) / 16
            row[3], row[4] = largest(after) / 17, corner == largest(after)
            row[5], row[6] = rows[0], columns[0]
            steps = (rows[1] + columns[1]) / 24
            row[7] = -steps / 17 if published else 1 / (1 + steps)
            row[8] = (rows[2] + columns[2]) / per_merges
            for cell in range(16):
                row[9] += lane(after, cell) / per_sum
            for follow_up, gain in enumerate(slide_all(after)[1]):
                row[10 + follow_up] = np.log1p(gain) / per_log


@kernel
def pending_score(boards: np.ndarray) -> np.ndarray:
    """float32 [N]: the score of merging equal tiles until all differ, wherever they lie.

    A move's gain plus its afterstate's pending score is the same for all moves.
    """
    pending = np.zeros(len(boards), np.float32)
    for i in range(len(boards)):
        board, merged = load(boards, i), 0
        for cell in range(16):
            tile = (1 << lane(board, cell)) & ~1
            while merged & tile:
                merged, tile = merged - tile, 2 * tile
                pending[i] += tile
            merged += tile
    return pending


@kernel
def spawn_outcomes(afterstates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every board that a spawn can give, the afterstate that it comes from, and its probability."""
    most = 32 * len(afterstates)
    boards, origins, chances = np.empty((most, 4, 4), np.uint8), np.empty(most, np.int64), np.empty(most)
    count = 0
    for i in range(len(afterstates)):
        after = load(afterstates, i)
        for spawn in range(2 * count_empty(after)):
            board, chances[count] = nth_spawn(after, spawn)
            store(boards, count, board)
            origins[count] = i
            count += 1
    return boards[:count], origins[:count], chances[:count]
