"""The afterstate network on a CPU. It skips illegal moves, and the zeros of its inputs and its ReLUs.

In play, no board's result depends on the rest of its batch.
"""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from twenty48.game.batch import in_chunks
from twenty48.game.downgrading import downgrade
from twenty48.game.grid import grid_of, load_board, store_board
from twenty48.game.jit import kernel, parallel
from twenty48.game.rules import differs, slide_all, tile_sum
from twenty48.game.sparse import sparse_features
from twenty48.networks.contract import MASKED, OnArrays, Player
from twenty48.networks.kernels.embedding import summed_rows, table_gradient
from twenty48.networks.kernels.layers import RELU, Autograd, Pass, arrays_of, frozen_mlp, mlp, weights_of
from twenty48.networks.kernels.products import transpose
from twenty48.networks.kernels.switch import as_array, require_shape

_ROWS_IN_CACHE, _ROWS_IN_PLAY, _ROWS_FOR_A_THREAD = 512, 256, 96
_BEYOND_ALL_TILES = 32


def score(network: Any, boards: Tensor, legal: Tensor) -> Tensor:
    """`AfterstateNetwork.score`, with gradients."""
    require_shape(boards, network.shape)
    rows = np.flatnonzero(legal.numpy())
    ones = sparse_features(as_array(boards).take(rows, 0), network.canonical)
    outputs = Autograd.apply(partial(_score, ones), network.first.weight, *weights_of(network.layers))
    return outputs.new_zeros(len(boards), 2).index_copy(0, torch.from_numpy(rows), outputs)


def _score(ones: np.ndarray, first: np.ndarray, *layers: np.ndarray) -> Pass:
    table, outputs, parts = transpose(first), np.empty((len(ones), 2), np.float32), []
    for start in range(0, max(1, len(ones)), _ROWS_IN_CACHE):
        part = slice(start, start + _ROWS_IN_CACHE)
        hidden = summed_rows(table, ones[part])
        outputs[part], back_through_layers = mlp(RELU, hidden, *layers)
        parts.append((part, hidden, back_through_layers))

    def back(gradient: np.ndarray) -> list[np.ndarray]:
        totals: list[np.ndarray] = []
        for part, hidden, back_through_layers in parts:
            found = back_through_layers(gradient[part])
            found[0] = table_gradient(len(table), ones[part], hidden, found[0])
            totals = [np.add(a, b, out=a) for a, b in zip(totals, found, strict=True)] if totals else found
        return [transpose(totals[0]), *totals[1:]]

    return outputs, back


def scorer(network: Any) -> OnArrays:
    """`AfterstateNetwork.score` of legal afterstates."""
    table, canonical = transpose(network.first.weight.numpy(force=True)), network.canonical
    layers = frozen_mlp(RELU, arrays_of(network.layers))

    def scores(boards: np.ndarray) -> np.ndarray:
        if len(boards) <= _ROWS_FOR_A_THREAD:
            return in_one_go(boards)
        outputs = np.empty((len(boards), 2), np.float32)
        parallel(fill, len(boards), boards, outputs, grain=_ROWS_FOR_A_THREAD)
        return outputs

    def fill(start: int, stop: int, boards: np.ndarray, outputs: np.ndarray) -> None:
        outputs[start:stop] = in_chunks(in_one_go, boards[start:stop], _ROWS_IN_PLAY)

    def in_one_go(boards: np.ndarray) -> np.ndarray:
        return layers(summed_rows(table, sparse_features(boards, canonical)))

    return scores


def player(network: Any) -> Player:
    scores, exponent, per_level = scorer(network), network.downgrade_exponent, network.SUM_PER_LEVEL
    by_gain = (torch.zeros(1, 2) if network.by_gain is None else network.by_gain).numpy(force=True)
    levels = (torch.zeros(1) if network.levels is None else network.levels).numpy(force=True)

    def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        after, gains, legal = _legal_afterstates(boards, exponent or _BEYOND_ALL_TILES)
        return _logits_and_values(boards, gains, legal, scores(after), by_gain, levels, per_level)

    return play


@kernel
def _legal_afterstates(boards: np.ndarray, exponent: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the downgraded boards, with every move's gain and legality."""
    count, grid, row = len(boards), grid_of(boards), 0
    after = np.empty((4 * count, grid.rows, grid.columns), np.uint8)
    gains, legal = np.empty((count, 4), np.int32), np.empty((count, 4), np.bool_)
    for i in range(count):
        board = downgrade(load_board(boards, i), exponent)
        slid, scored = slide_all(board, grid)
        for move in range(4):
            store_board(after, row, slid[move])
            gains[i, move], legal[i, move] = scored[move], differs(slid[move], board)
            row += legal[i, move]
    return after[:row], gains, legal


@kernel
def _logits_and_values(
    boards: np.ndarray,
    gains: np.ndarray,
    legal: np.ndarray,
    outputs: np.ndarray,
    by_gain: np.ndarray,
    levels: np.ndarray,
    per_level: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The rest of `AfterstateNetwork.forward`, from the legal moves' outputs."""
    logits, values = np.empty((len(boards), 4), np.float32), np.empty(len(boards), np.float32)
    move_values, row = np.empty(4, np.float32), 0
    for i in range(len(boards)):
        top, total, weighted = np.float32(MASKED), np.float32(0), np.float32(0)
        for move in range(4):
            kind = min(math.frexp(float(gains[i, move]))[1], len(by_gain) - 1)
            logits[i, move], move_values[move] = by_gain[kind, 0], by_gain[kind, 1]
            if legal[i, move]:
                logits[i, move] += outputs[row, 0]
                move_values[move] += outputs[row, 1]
                top, row = max(top, logits[i, move]), row + 1
        for move in range(4):
            weight = np.exp((logits[i, move] if legal[i, move] else np.float32(MASKED)) - top)
            total, weighted = total + weight, weighted + weight * move_values[move]
        level = min(tile_sum(load_board(boards, i)) // per_level, len(levels) - 1)
        values[i] = levels[level] + weighted / total
    return logits, values
