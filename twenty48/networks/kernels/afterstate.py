"""The afterstate network on a CPU. It skips illegal moves, and the zeros of its inputs and its ReLUs.

In play, no board's result depends on the rest of its batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from twenty48.game.batch import afterstates, tile_sums
from twenty48.game.downgrading import downgraded
from twenty48.game.jit import hot_kernel, parallel
from twenty48.game.sparse import sparse_features
from twenty48.networks.contract import MASKED, OnArrays, Player
from twenty48.networks.kernels.embedding import summed_rows
from twenty48.networks.kernels.layers import ReluLayers, weights_of
from twenty48.networks.kernels.sparse_products import affine, frozen_linear, transpose
from twenty48.networks.kernels.switch import as_array

_ROWS_IN_CACHE, _ROWS_FOR_A_THREAD = 256, 96


def score(network: Any, boards: Tensor, legal: Tensor) -> Tensor:
    """`AfterstateNetwork.score`, with gradients."""
    rows = np.flatnonzero(legal.numpy())
    ones = sparse_features(as_array(boards).take(rows, 0), network.canonical)
    outputs = ReluLayers.apply(ones, network.first.weight, *weights_of(network.layers))
    return outputs.new_zeros(len(boards), 2).index_copy(0, torch.from_numpy(rows), outputs)


def scorer(network: Any) -> OnArrays:
    """`AfterstateNetwork.score` of legal afterstates."""
    table, canonical = transpose(network.first.weight.numpy(force=True)), network.canonical
    *hidden, last = map(frozen_linear, network.layers)

    def fill(start: int, stop: int, boards: np.ndarray, outputs: np.ndarray) -> None:
        for first in range(start, stop, _ROWS_IN_CACHE):
            part = slice(first, min(first + _ROWS_IN_CACHE, stop))
            values = summed_rows(table, sparse_features(boards[part], canonical))
            for layer in hidden:
                values = affine(values, *layer, True)
            outputs[part] = affine(values, *last, False)

    def scores(boards: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(boards), 2), np.float32)
        parallel(fill, len(boards), boards, outputs, grain=_ROWS_FOR_A_THREAD)
        return outputs

    return scores


def logits(network: Any) -> OnArrays:
    per_move = _per_move(network)
    return lambda boards: per_move(boards)[0][..., 0]


def player(network: Any) -> Player:
    per_move = _per_move(network)
    levels = None if network.levels is None else network.levels.numpy(force=True)

    def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs, legal = per_move(boards)
        if levels is None:
            values = np.zeros(len(boards), np.float32)
        else:
            values = levels.take(tile_sums(boards) // network.SUM_PER_LEVEL, mode="clip")
        _add_mean_values(outputs, legal, values)
        return np.ascontiguousarray(outputs[..., 0]), values

    return play


def _per_move(network: Any) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """From boards to each move's two outputs, and whether it is legal."""
    scores, exponent = scorer(network), network.downgrade_exponent
    by_gain = None if network.by_gain is None else network.by_gain.numpy(force=True)

    def per_move(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        after = afterstates(downgraded(boards, exponent) if exponent else boards)
        outputs, rows = np.zeros((len(boards), 4, 2), np.float32), after.legal.ravel().nonzero()[0]
        # A move's two outputs as one number, which NumPy places several times as quickly.
        pairs = scores(after.boards.reshape(-1, 4, 4).take(rows, 0)).view(np.uint64)
        outputs.view(np.uint64).put(rows, pairs)
        if by_gain is not None:
            outputs += by_gain.take(np.frexp(after.gains)[1], 0, mode="clip")
        return outputs, after.legal

    return per_move


@hot_kernel
def _add_mean_values(outputs: np.ndarray, legal: np.ndarray, values: np.ndarray) -> None:
    """The moves' values, weighted by the policy."""
    for i in range(len(values)):
        top, total, weighted = np.float32(MASKED), np.float32(0), np.float32(0)
        for move in range(4):
            top = max(top, outputs[i, move, 0] if legal[i, move] else top)
        for move in range(4):
            weight = np.exp((outputs[i, move, 0] if legal[i, move] else np.float32(MASKED)) - top)
            total, weighted = total + weight, weighted + weight * outputs[i, move, 1]
        values[i] += weighted / total
