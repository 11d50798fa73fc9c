"""The published network on a CPU, with its convolutions computed once for each distinct 2x2 patch of tiles.

The first sees one patch, so its output is a function of that patch alone. So are the four products that
the second takes of this output, one for each of its taps. A board has a patch around each corner of a
cell, and a batch of boards repeats most of them. Play keeps each patch's products until the weights change.
"""

from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from twenty48.game.jit import kernel
from twenty48.game.observations import CHANNELS
from twenty48.networks.contract import Player
from twenty48.networks.kernels import layers
from twenty48.networks.kernels.embedding import summed_rows, table_gradient
from twenty48.networks.kernels.layers import (
    NO_ACTIVATION,
    RELU,
    TANH,
    Autograd,
    Pass,
    arrays_of,
    frozen_mlp,
    weights_of,
)
from twenty48.networks.kernels.switch import as_array, require_shape

_OUTSIDE = CHANNELS  # the symbol of a cell beyond the edge
_SYMBOLS = CHANNELS + 1
_PATCHES = _SYMBOLS**4


def trunk(trunk: Any, boards: Tensor) -> Tensor:
    """`Trunk.forward`."""
    require_shape(boards, trunk.shape)
    weights = weights_of([trunk.first, trunk.second, trunk.linear])
    return Autograd.apply(partial(_trunk, as_array(boards)), *weights)


def _trunk(boards: np.ndarray, *weights: np.ndarray) -> Pass:
    table, *second = _by_patch(*weights[:4])
    channels = table.shape[1]
    symbols, taps = _new_patches(boards, np.zeros(_PATCHES, np.int32), 0)
    hidden = summed_rows(table, symbols)
    products, back_through_second = layers.linear(NO_ACTIVATION, hidden, *second)
    cells = summed_rows(products.reshape(-1, channels), taps)
    features, back_through_linear = layers.linear(RELU, cells.reshape(len(boards), -1), *weights[4:])

    def back(gradient: np.ndarray) -> list[np.ndarray]:
        of_cells, *of_linear = back_through_linear(gradient)
        of_products = table_gradient(4 * len(hidden), taps, cells, of_cells).reshape(products.shape)
        of_hidden, of_second, of_second_bias = back_through_second(of_products)
        of_table = table_gradient(len(table), symbols, hidden, of_hidden).reshape(4, _SYMBOLS, channels)
        return [
            of_table[:, :CHANNELS].T.reshape(channels, CHANNELS, 2, 2),
            of_table[0].sum(axis=0),
            of_second.reshape(2, 2, channels, channels).transpose(2, 3, 0, 1),
            of_second_bias[:channels],
            *of_linear,
        ]

    return features, back


def player(network: Any) -> Player:
    trunks = [_FrozenTrunk(trunk) for trunk in network.trunks]
    actor, critic = (frozen_mlp(TANH, arrays_of([*head][::2])) for head in (network.actor, network.critic))

    def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = [trunk(boards) for trunk in trunks]
        return actor(features[0]) * network.actor_gain, critic(features[-1])[:, 0] * network.critic_gain

    return play


class _FrozenTrunk:
    def __init__(self, trunk: Any) -> None:
        first, second, linear = arrays_of([trunk.first, trunk.second, trunk.linear])
        self._table, by_patch, bias = _by_patch(*first, *second)
        self._second = frozen_mlp(NO_ACTIVATION, [(by_patch, bias)])
        self._linear = frozen_mlp(RELU, [linear], last=RELU)
        self._numbers, self._count = np.zeros(_PATCHES, np.int32), 0
        self._products = np.empty((_PATCHES, len(bias)), np.float32)  # untouched rows cost nothing

    def __call__(self, boards: np.ndarray) -> np.ndarray:
        symbols, taps = _new_patches(boards, self._numbers, self._count)
        if len(symbols):
            new = self._second(summed_rows(self._table, symbols))
            self._products[self._count : self._count + len(new)] = new
            self._count += len(new)
        cells = summed_rows(self._products.reshape(4 * _PATCHES, -1), taps)
        return self._linear(cells.reshape(len(boards), boards.shape[1] * boards.shape[2] * cells.shape[1]))


def _by_patch(*weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two convolutions as functions of a patch. The first tap of each carries its bias.

    The first is a table [4 * symbols, C], from which each cell of the patch adds one row. The second is a
    linear layer from C numbers to their 4 * C products with the taps.
    """
    first, first_bias, second, second_bias = weights
    table = np.zeros((4, _SYMBOLS, len(first)), np.float32)
    table[:, :CHANNELS] = first.reshape(-1, CHANNELS, 4).T
    table[0] += first_bias
    bias = np.concatenate([second_bias, np.zeros(3 * len(second), np.float32)])
    return table.reshape(4 * _SYMBOLS, -1), second.transpose(2, 3, 0, 1).reshape(len(bias), -1), bias


@kernel
def _new_patches(boards: np.ndarray, numbers: np.ndarray, known: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the table for each new patch, and the rows of all patches' products for each cell.

    `numbers` counts patches from 1, in the order in which they turn up. It holds `known` of them so far.
    """
    count, rows, columns = boards.shape
    symbols = np.empty((count * (rows + 1) * (columns + 1), 4), np.int32)
    taps = np.empty((count, rows, columns, 4), np.int32)
    padded, found = np.full((6, 6), _OUTSIDE, np.uint32), np.empty((5, 5), np.int32)
    new = 0
    for i in range(count):
        for row in range(rows):
            for column in range(columns):
                padded[row + 1, column + 1] = min(boards[i, row, column], CHANNELS - 1)
        for row in range(rows + 1):
            for column in range(columns + 1):
                code = np.uint32(0)
                for tap in range(4):
                    code = np.uint32(_SYMBOLS * code + padded[row + tap // 2, column + tap % 2])
                if not numbers[code]:
                    for tap in range(4):
                        symbols[new, tap] = tap * _SYMBOLS + padded[row + tap // 2, column + tap % 2]
                    new += 1
                    numbers[code] = known + new
                found[row, column] = numbers[code] - 1
        for row in range(rows):
            for column in range(columns):
                for tap in range(4):
                    taps[i, row, column, tap] = 4 * found[row + tap // 2, column + tap % 2] + tap
    return symbols[:new], taps.reshape(-1, 4)
