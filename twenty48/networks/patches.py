"""The trunk's two convolutions, computed once for each distinct 2x2 patch of tiles.

The first sees one patch, so its output is a function of that patch alone. So are the four products that
the second takes of this output, one for each of its taps. A board has 25 patches, counting those that
reach over the edge, and a batch of boards repeats most of them.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twenty48.game.jit import inline, kernel
from twenty48.game.observations import CHANNELS
from twenty48.networks.embedding import sum_rows

OUTSIDE = CHANNELS  # the symbol of a cell beyond the edge
SYMBOLS = CHANNELS + 1
PATCHES = SYMBOLS**4


def first_table(first: nn.Conv2d) -> Tensor:
    """[4 * SYMBOLS, C]: before its ReLU, the first layer is the sum of one row for each cell of the patch."""
    table = functional.pad(first.weight.flatten(2).permute(2, 1, 0), (0, 0, 0, 1))
    return torch.cat([table[0] + first.get_parameter("bias"), *table[1:]])


def second_matrix(second: nn.Conv2d) -> Tensor:
    """[C, 4 * C]: from a patch's first-layer output to its product with each tap."""
    return second.weight.permute(1, 2, 3, 0).flatten(1)


def convolve(boards: np.ndarray, first: nn.Conv2d, second: nn.Conv2d) -> Tensor:
    """[N * 16, C]: each cell after both convolutions and their ReLUs."""
    symbols, taps = _distinct_patches(boards)
    hidden = relu_(sum_rows(first_table(first), symbols))
    products = hidden @ second_matrix(second)
    cells = sum_rows(products.view(-1, second.out_channels), taps)
    return relu_(cells.add_(second.get_parameter("bias")))


def relu_(values: Tensor) -> Tensor:
    """ReLU in place. On a CPU, this form has the faster gradient."""
    return functional.leaky_relu_(values, 0.0)


@inline
def patch_code(board: np.ndarray, corner: int) -> int:
    """The patch around one of the board's 5x5 cell corners, as four digits in base SYMBOLS."""
    code = 0
    for tap in range(3, -1, -1):
        row, column = corner // 5 + tap // 2 - 1, corner % 5 + tap % 2 - 1
        inside = 0 <= row < 4 and 0 <= column < 4
        code = code * SYMBOLS + (min(board[row, column], CHANNELS - 1) if inside else OUTSIDE)
    return code


@inline
def table_row(code: int, tap: int) -> int:
    """The row of `first_table` for one cell of a patch."""
    return tap * SYMBOLS + code // SYMBOLS**tap % SYMBOLS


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
    for i in range(len(boards)):
        board = boards[i]
        for corner in range(25):
            code = patch_code(board, corner)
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
