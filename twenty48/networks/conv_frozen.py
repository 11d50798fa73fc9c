"""The published network for playing on a CPU, where batches are small and the weights stand still.

Each patch's products are computed when it first turns up, and then kept. The linear layers read only the
rows of their weights that a ReLU has left on. No board's result depends on the rest of its batch.
"""

import numpy as np
from torch import Tensor, nn

from twenty48.game.jit import inline, kernel
from twenty48.networks.patches import PATCHES, corner_of, first_table, patch_code, second_matrix, table_row

_BLOCK = 128  # rows of weights that stay in the cache while every board of the batch uses them


class FrozenTrunk:
    def __init__(self, first: nn.Conv2d, second: nn.Conv2d, weight: Tensor, bias: Tensor) -> None:
        self._convolutions = _arrays(first_table(first), second_matrix(second), second.get_parameter("bias"))
        self._linear = _arrays(weight, bias)
        self._slots = np.full(PATCHES, -1, np.int32)
        self._products = np.empty(
            (PATCHES, 4 * second.out_channels), np.float32
        )  # untouched rows cost nothing
        self._count = 0

    def __call__(self, boards: np.ndarray) -> np.ndarray:
        table, matrix, bias = self._convolutions
        cells, self._count = _convolve(boards, table, matrix, bias, self._slots, self._products, self._count)
        features = _linear(cells, *self._linear)
        return np.maximum(features, 0, out=features)


class FrozenHead:
    """Linear layers with tanh between them."""

    def __init__(self, head: nn.Sequential) -> None:
        linear = [layer for layer in head if isinstance(layer, nn.Linear)]
        *self._hidden, self._last = (_arrays(layer.weight.T, layer.bias) for layer in linear)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        for layer in self._hidden:
            features = np.tanh(_linear(features, *layer))
        return _linear(features, *self._last)


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [np.ascontiguousarray(tensor.numpy(force=True)) for tensor in tensors]


@inline
def _add_product(
    out: np.ndarray, inputs: np.ndarray, weight: np.ndarray, start: int, stop: int, active: np.ndarray
) -> None:
    """`out += inputs[start:stop] @ weight[start:stop]`, skipping zeros. `active` is scratch space."""
    count = 0
    for row in range(start, stop):
        active[count] = row
        count += inputs[np.uint64(row)] != 0
    for k in range(0, count - 3, 4):  # four rows at a time, to load and store `out` less often
        a, b, c, d = active[k], active[k + 1], active[k + 2], active[k + 3]
        xa, xb, xc, xd = inputs[a], inputs[b], inputs[c], inputs[d]
        for j in range(len(out)):
            out[j] += (xa * weight[a, j] + xb * weight[b, j]) + (xc * weight[c, j] + xd * weight[d, j])
    for k in range(count - count % 4, count):
        a = active[k]
        xa = inputs[a]
        for j in range(len(out)):
            out[j] += xa * weight[a, j]


@kernel
def _linear(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    out = np.empty((len(inputs), len(bias)), np.float32)
    for i in range(len(inputs)):
        for j in range(len(bias)):
            out[i, j] = bias[j]
    active = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(weight), _BLOCK):
        for i in range(len(inputs)):
            _add_product(out[i], inputs[i], weight, start, min(start + _BLOCK, len(weight)), active)
    return out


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
    hidden, active = np.empty(channels, np.float32), np.empty(channels, np.uint32)
    found = np.empty(25, np.int64)
    for i in range(len(boards)):
        board = boards[i]
        for corner in range(25):
            code = patch_code(board, corner)
            if slots[code] < 0:
                a, b, c, d = table_row(code, 0), table_row(code, 1), table_row(code, 2), table_row(code, 3)
                for j in range(channels):
                    hidden[j] = max(table[a, j] + table[b, j] + table[c, j] + table[d, j], zero)
                products[count] = 0
                _add_product(products[count], hidden, matrix, 0, channels, active)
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
