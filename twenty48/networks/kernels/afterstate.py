"""The afterstate network on a CPU. It skips illegal moves, and the zeros of its inputs and its ReLUs.

In play, no board's result depends on the rest of its batch.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from twenty48.game.batch import afterstates, tile_sums
from twenty48.game.downgrading import downgraded
from twenty48.game.jit import kernel, parallel
from twenty48.game.sparse import sparse_features
from twenty48.networks.contract import MASKED, OnArrays, Player
from twenty48.networks.kernels.embedding import summed_rows, table_gradient
from twenty48.networks.kernels.layers import RELU, Autograd, Pass, frozen_mlp, mlp, weights_of
from twenty48.networks.kernels.products import transpose
from twenty48.networks.kernels.switch import as_array, require_shape

_ROWS_IN_CACHE, _ROWS_IN_PLAY, _ROWS_FOR_A_THREAD = 512, 256, 96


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
    table, layers = transpose(network.first.weight.numpy(force=True)), frozen_mlp(RELU, network.layers)

    def fill(start: int, stop: int, boards: np.ndarray, outputs: np.ndarray) -> None:
        for first in range(start, stop, _ROWS_IN_PLAY):
            part = slice(first, min(first + _ROWS_IN_PLAY, stop))
            outputs[part] = layers(summed_rows(table, sparse_features(boards[part], network.canonical)))

    def scores(boards: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(boards), 2), np.float32)
        parallel(fill, len(boards), boards, outputs, grain=_ROWS_FOR_A_THREAD)
        return outputs

    return scores


def player(network: Any) -> Player:
    scores, exponent = scorer(network), network.downgrade_exponent
    by_gain = (torch.zeros(1, 2) if network.by_gain is None else network.by_gain).numpy(force=True)
    levels = (torch.zeros(1) if network.levels is None else network.levels).numpy(force=True)

    def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        after, gains, legal = afterstates(downgraded(boards, exponent) if exponent else boards)
        outputs = scores(after.reshape(-1, *boards.shape[1:]).compress(legal.ravel(), 0))
        level = levels.take(tile_sums(boards) // network.SUM_PER_LEVEL, mode="clip")
        return _logits_and_values(outputs, legal, by_gain.take(np.frexp(gains)[1], 0, mode="clip"), level)

    return play


@kernel
def _logits_and_values(
    outputs: np.ndarray, legal: np.ndarray, per_move: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Adds the legal moves' outputs to `per_move`, and their mean value under the policy to `values`."""
    row = 0
    for i in range(len(legal)):
        top, total, weighted = np.float32(MASKED), np.float32(0), np.float32(0)
        for move in range(4):
            if legal[i, move]:
                per_move[i, move, 0] += outputs[row, 0]
                per_move[i, move, 1] += outputs[row, 1]
                top, row = max(top, per_move[i, move, 0]), row + 1
        for move in range(4):
            weight = np.exp((per_move[i, move, 0] if legal[i, move] else np.float32(MASKED)) - top)
            total, weighted = total + weight, weighted + weight * per_move[i, move, 1]
        values[i] += weighted / total
    return per_move[:, :, 0].copy(), values
