"""Dense descriptions of afterstates, for networks."""

import numpy as np

from twenty48.game.jit import hot_kernel, inline, kernel, parallel
from twenty48.game.lanes import Lanes, lane, largest, load, pick, store
from twenty48.game.rules import count_empty, differs, nth_spawn, slide_all

MOVE_FEATURES = 14


def move_features(boards: np.ndarray) -> np.ndarray:
    """float32 [N, 4, 14], roughly in [0, 1], and all zero for an illegal move.

    Of each move's afterstate: legal, log reward, empty cells, largest exponent, largest in a corner, row
    and column monotonicity, smoothness, merges on offer, exponent sum, and the log reward of each next move.
    """
    features = np.zeros((len(boards), 4, MOVE_FEATURES), np.float32)
    parallel(_move_features, len(boards), boards, features, grain=1024)
    return features


@inline
def _log_reward(gain: int) -> float:
    return np.log2(1 + gain) / 17


@inline
def _lines(board: Lanes, across: int, along: int) -> tuple[int, int, int]:
    """Over four parallel lines: pairs in order, the steps between neighbouring tiles, and equal pairs."""
    ordered = steps = equal = 0
    for line in range(4):
        rising = falling = 0
        for k in range(3):
            a, b = lane(board, line * across + k * along), lane(board, line * across + (k + 1) * along)
            rising, falling = rising + (a <= b), falling + (a >= b)
            if a and b:
                steps, equal = steps + abs(a - b), equal + (a == b)
        ordered += max(rising, falling)
    return ordered, steps, equal


@hot_kernel
def _move_features(start: int, stop: int, boards: np.ndarray, features: np.ndarray) -> None:
    for i in range(start, stop):
        board = load(boards, i)
        slid, gains = slide_all(board)
        for move in range(4):
            after, row = pick(slid, move), features[i, move]
            if not differs(after, board):
                continue
            rows, columns = _lines(after, 4, 1), _lines(after, 1, 4)
            corner = max(lane(after, 0), lane(after, 3), lane(after, 12), lane(after, 15))
            row[0], row[1], row[2] = 1, _log_reward(pick(gains, move)), count_empty(after) / 16
            row[3], row[4] = largest(after) / 17, corner == largest(after)
            row[5], row[6] = rows[0] / 12, columns[0] / 12
            row[7], row[8] = 1 / (1 + (rows[1] + columns[1]) / 24), (rows[2] + columns[2]) / 12
            for cell in range(16):
                row[9] += lane(after, cell) / 128
            for follow_up, gain in enumerate(slide_all(after)[1]):
                row[10 + follow_up] = _log_reward(gain)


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
