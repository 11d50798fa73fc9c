"""Matrix products that skip the zeros of their left factor. After a ReLU, that is most of it.

No result depends on the number of threads, and no row of a product on the other rows.
"""

from typing import NamedTuple

import numpy as np

from twenty48.game.jit import get_threads, kernel, parallel
from twenty48.networks.strips import STRIP, add_scaled, load_strip, lowest_bit, nonzero_bits, store_strip

_ROWS = 512  # of the left factor at a time, whose sums stay in a core's second cache
_WORK_FOR_A_THREAD = 1 << 24  # multiplications, zeros included


class Tiled(NamedTuple):
    """A matrix in the order in which a product reads it: 64 rows of a strip fit a core's first cache."""

    strips: np.ndarray  # float32 [columns / STRIP, rows, STRIP], padded with zeros
    columns: int


def tiled(matrix: np.ndarray) -> Tiled:
    return Tiled(_strips(matrix), matrix.shape[1])


def product(left: Tiled, right: Tiled) -> np.ndarray:
    rows = left.strips.shape[1]
    out = np.empty((rows, right.columns), np.float32)
    threads = max(1, min(get_threads(), out.size * left.columns // _WORK_FOR_A_THREAD))
    parallel(_multiply, rows, left.strips, right.strips, out, grain=max(1, rows // threads))
    return out


@kernel
def _strips(matrix: np.ndarray) -> np.ndarray:
    rows, columns = matrix.shape
    strips = np.empty((-(-columns // STRIP), rows, STRIP), np.float32)
    for strip in range(len(strips)):
        first, width = np.uint64(strip * STRIP), min(STRIP, columns - strip * STRIP)
        strips[strip, :, width:] = 0
        if matrix.strides[0] >= matrix.strides[1]:
            for row in range(rows):
                for j in range(width):
                    strips[strip, row, j] = matrix[row, first + np.uint64(j)]
        else:  # a transposed view, read in pieces so that both sides stay in the cache
            for top in range(0, rows, 16):
                for j in range(width):
                    for at in range(np.uint64(top), np.uint64(min(top + 16, rows))):
                        strips[strip, at, j] = matrix[at, first + np.uint64(j)]
    return strips


@kernel
def _multiply(start: int, stop: int, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    sums = np.empty((min(_ROWS, stop - start), STRIP), np.float32)
    for top in range(start, stop, _ROWS):
        rows = min(_ROWS, stop - top)
        for strip in range(len(right)):
            sums[:] = 0
            for block in range(len(left)):
                factors, tile = left[block, top:], right[strip, block * STRIP :]
                for row in range(rows):
                    total, bits = load_strip(sums, row), nonzero_bits(load_strip(factors, row))
                    while bits:
                        k = lowest_bit(bits)
                        total = add_scaled(total, factors[row, np.uint64(k)], load_strip(tile, k))
                        bits &= bits - np.uint64(1)
                    store_strip(sums, row, total)
            first = np.uint64(strip * STRIP)
            for row in range(rows):
                for j in range(min(STRIP, out.shape[1] - strip * STRIP)):
                    out[np.uint64(top + row), first + np.uint64(j)] = sums[row, j]
