"""The published trunk on a CPU, with its convolutions computed once for each distinct 2x2 patch of tiles.

The first sees one patch, so its output is a function of that patch alone. So are the four products that
the second takes of this output, one for each of its taps. A board has 25 patches, counting those that
reach over the edge, and a batch of boards repeats most of them.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from twenty48.game.jit import inline, kernel
from twenty48.game.observations import CHANNELS
from twenty48.networks.kernels.embedding import summed_rows, table_gradient
from twenty48.networks.kernels.layers import gradient_array, through_relu, weights_of
from twenty48.networks.kernels.products import Factor, column_sums, product, through_product
from twenty48.networks.kernels.switch import as_array

OUTSIDE = CHANNELS  # the symbol of a cell beyond the edge
SYMBOLS = CHANNELS + 1
PATCHES = SYMBOLS**4


def first_table(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """[4 * SYMBOLS, C]: before its ReLU, the first layer is the sum of one row for each cell of the patch."""
    table = np.zeros((4, SYMBOLS, len(bias)), np.float32)
    table[:, :CHANNELS] = weight.reshape(-1, CHANNELS, 4).T
    table[0] += bias
    return table.reshape(-1, len(bias))


def second_matrix(weight: np.ndarray) -> np.ndarray:
    """[C, 4 * C]: from a patch's first-layer output to its product with each tap."""
    return weight.transpose(1, 2, 3, 0).reshape(len(weight), -1)


def trunk(trunk: Any, boards: Tensor) -> Tensor:
    """`Trunk.forward`."""
    return ByPatches.apply(as_array(boards), *weights_of([trunk.first, trunk.second, trunk.linear]))


class ByPatches(torch.autograd.Function):
    """From boards, and the weight and bias of each convolution and of the linear layer, to features."""

    @staticmethod
    def forward(context: Any, boards: np.ndarray, *parameters: Tensor) -> Tensor:
        first, first_bias, second, second_bias, weight, bias = (each.detach().numpy() for each in parameters)
        channels, (symbols, taps) = len(second), _distinct_patches(boards)
        hidden = summed_rows(first_table(first, first_bias), symbols)
        convolution = Factor(hidden), Factor(second_matrix(second))
        products = product(*convolution)
        products[:, :channels] += second_bias  # every cell has one patch under its first tap
        cells = summed_rows(products.reshape(-1, channels), taps).reshape(len(boards), -1)
        linear = Factor(cells), Factor(weight).T
        features = np.maximum(product(*linear) + bias, 0)
        context.kept = symbols, taps, hidden, convolution, cells, linear, features
        return torch.from_numpy(features)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        symbols, taps, hidden, convolution, cells, linear, features = context.kept
        channels = hidden.shape[1]
        of_features = through_relu(gradient_array(upstream).copy(), features)
        of_cells, of_weight = through_product(of_features, *linear)
        of_cells = through_relu(of_cells, cells).reshape(-1, channels)
        of_products = table_gradient(4 * len(hidden), taps, of_cells).reshape(len(hidden), -1)
        of_hidden, of_matrix = through_product(of_products, *convolution)
        of_table = table_gradient(4 * SYMBOLS, symbols, through_relu(of_hidden, hidden))
        gradients = (
            of_table.reshape(4, SYMBOLS, -1)[:, :CHANNELS].T.reshape(channels, CHANNELS, 2, 2),
            of_table[:SYMBOLS].sum(axis=0),
            of_matrix.reshape(channels, 2, 2, channels).transpose(3, 0, 1, 2),
            column_sums(of_products[:, :channels]),
            of_weight.T,
            column_sums(of_features),
        )
        return None, *map(torch.from_numpy, gradients)


@kernel
def patch_codes(boards: np.ndarray) -> np.ndarray:
    """[N, 25]: the patch around each of a board's 5x5 cell corners, as four digits in base SYMBOLS."""
    codes, padded = np.empty((len(boards), 25), np.uint32), np.full((6, 6), OUTSIDE, np.int32)
    for i in range(len(boards)):
        for row in range(4):
            for column in range(4):
                padded[row + 1, column + 1] = min(boards[i, row, column], CHANNELS - 1)
        for row in range(5):
            for column in range(5):
                above = padded[row, column] + SYMBOLS * padded[row, column + 1]
                below = padded[row + 1, column] + SYMBOLS * padded[row + 1, column + 1]
                codes[i, 5 * row + column] = above + SYMBOLS**2 * below
    return codes


@inline
def table_row(code: int, tap: int) -> int:
    """The row of `first_table` for one cell of a patch."""
    for _ in range(tap):
        code //= SYMBOLS
    return tap * SYMBOLS + code % SYMBOLS


@inline
def corner_of(cell: int, tap: int) -> int:
    """Where the patch lies that a tap of the second convolution reads for a cell."""
    return 5 * (cell // 4 + tap // 2) + cell % 4 + tap % 2


@kernel
def _distinct_patches(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `first_table` for each distinct patch, and rows of their products for each cell."""
    slots = np.full(PATCHES, -1, np.int32)
    symbols = np.empty((25 * len(boards), 4), np.int32)
    taps = np.empty((16 * len(boards), 4), np.int32)
    found = np.empty(25, np.int32)
    count = 0
    codes = patch_codes(boards)
    for i in range(len(boards)):
        for corner in range(25):
            code = codes[i, corner]
            if slots[code] < 0:
                slots[code] = count
                for tap in range(4):
                    symbols[count, tap] = table_row(code, tap)
                count += 1
            found[corner] = slots[code]
        for cell in range(16):
            for tap in range(4):
                taps[16 * i + cell, tap] = 4 * found[corner_of(cell, tap)] + tap
    return symbols[:count], taps
