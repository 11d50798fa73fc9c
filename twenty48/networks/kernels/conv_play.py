"""The published network for playing on a CPU, where batches are small and the weights stand still.

Each patch's products are computed when it first turns up, and then kept. The linear layers read only the
rows of their weights that a ReLU has left on. No board's result depends on the rest of its batch.
"""

from typing import Any

import numpy as np
from torch import nn

from twenty48.game.jit import kernel
from twenty48.networks.contract import Player
from twenty48.networks.kernels.layers import weights_of
from twenty48.networks.kernels.patches import (
    PATCHES,
    corner_of,
    first_table,
    patch_codes,
    second_matrix,
    table_row,
)
from twenty48.networks.kernels.sparse_products import affine, frozen_linear


def player(network: Any) -> Player:
    trunks = [FrozenTrunk(trunk) for trunk in network.trunks]
    actor = FrozenHead(network.actor, network.actor_gain)
    critic = FrozenHead(network.critic, network.critic_gain)

    def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = [trunk(boards) for trunk in trunks]
        return actor(features[0]), critic(features[-1])[:, 0]

    return play


class FrozenTrunk:
    def __init__(self, trunk: Any) -> None:
        first, first_bias, second, second_bias = (
            each.numpy(force=True) for each in weights_of([trunk.first, trunk.second])
        )
        self._convolutions = first_table(first, first_bias), second_matrix(second), second_bias
        self._last = frozen_linear(trunk.linear)
        self._slots = np.full(PATCHES, -1, np.int32)
        self._products = np.empty((PATCHES, 4 * len(second)), np.float32)  # untouched rows cost nothing
        self._count = 0

    def __call__(self, boards: np.ndarray) -> np.ndarray:
        table, matrix, bias = self._convolutions
        cells, self._count = _convolve(boards, table, matrix, bias, self._slots, self._products, self._count)
        return affine(cells, *self._last, True)


class FrozenHead:
    """Linear layers with tanh between them."""

    def __init__(self, head: nn.Sequential, gain: float) -> None:
        self._gain = np.float32(gain)
        *self._hidden, self._last = (frozen_linear(layer) for layer in head if isinstance(layer, nn.Linear))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        for layer in self._hidden:
            features = np.tanh(affine(features, *layer, False))
        return affine(features, *self._last, False) * self._gain


@kernel
def _convolve(
    boards: np.ndarray,
    table: np.ndarray,
    matrix: np.ndarray,
    bias: np.ndarray,
    slots: np.ndarray,
    products: np.ndarray,
    count: int,
) -> tuple[np.ndarray, int]:
    """[N, 16 * C] after the second ReLU, and the new count of patches in `products`."""
    channels, zero = len(bias), np.float32(0)
    cells = np.empty((len(boards), 16, channels), np.float32)
    by_tap = products.reshape(-1, channels)
    found = np.empty(25, np.int64)
    codes = patch_codes(boards)
    for i in range(len(boards)):
        for corner in range(25):
            code = codes[i, corner]
            if slots[code] < 0:
                a, b, c, d = table_row(code, 0), table_row(code, 1), table_row(code, 2), table_row(code, 3)
                row = products[count]
                row[:] = 0
                for k in range(channels):
                    hidden = table[a, k] + table[b, k] + table[c, k] + table[d, k]
                    if hidden > zero:
                        for j in range(len(row)):
                            row[j] += hidden * matrix[k, j]
                slots[code] = count
                count += 1
            found[corner] = 4 * slots[code]
        for cell in range(16):
            a, b = found[corner_of(cell, 0)], found[corner_of(cell, 1)] + 1
            c, d = found[corner_of(cell, 2)] + 2, found[corner_of(cell, 3)] + 3
            for j in range(channels):
                total = (by_tap[a, j] + by_tap[b, j]) + (by_tap[c, j] + by_tap[d, j])
                cells[i, cell, j] = max(total + bias[j], zero)
    return cells.reshape(len(boards), 16 * channels), count
