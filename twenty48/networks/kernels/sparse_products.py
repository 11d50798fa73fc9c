"""Matrix products that skip the zeros of their left factor. After a ReLU, that is most of it.

No result depends on the number of threads, and no row of a product on the other rows.
"""

from typing import NamedTuple

import numpy as np
from torch import nn

from twenty48.game.jit import get_threads, kernel, parallel
from twenty48.networks.kernels.strips import (
    STRIP,
    add_scaled,
    load_strip,
    lowest_bit,
    nonzero_bits,
    store_strip,
    transpose_eight,
)

_ROWS = 512  # of the left factor at a time, whose sums stay in a core's second cache
_WORK_FOR_A_THREAD = 1 << 24  # multiplications, zeros included


class Tiled(NamedTuple):
    """A matrix in the order in which a product reads it: 64 rows of a strip fit a core's first cache."""

    strips: np.ndarray  # float32 [columns / STRIP, rows, STRIP], padded with zeros
    columns: int


def tiled(matrix: np.ndarray) -> Tiled:
    return Tiled(_strips(np.ascontiguousarray(matrix)), matrix.shape[1])


def transposed(matrix: Tiled) -> Tiled:
    return Tiled(_transposed(*matrix), matrix.strips.shape[1])


def sparse_product(left: Tiled, right: Tiled) -> np.ndarray:
    rows = left.strips.shape[1]
    out = np.empty((rows, right.columns), np.float32)
    threads = max(1, min(get_threads(), out.size * left.columns // _WORK_FOR_A_THREAD))
    parallel(_multiply, rows, left.strips, right.strips, out, grain=max(1, rows // threads))
    return out


def frozen_linear(layer: nn.Linear) -> tuple[np.ndarray, np.ndarray]:
    """Its weight and its bias, as `affine` takes them."""
    return transposed(tiled(layer.weight.numpy(force=True))).strips, layer.bias.numpy(force=True)


@kernel
def transpose(matrix: np.ndarray) -> np.ndarray:
    """A contiguous `matrix.T`, several times as quickly as NumPy copies one."""
    rows, columns = matrix.shape
    out = np.empty((columns, rows), np.float32)
    for top in range(0, rows, 16):
        for column in range(columns):
            for row in range(np.uint64(top), np.uint64(min(top + 16, rows))):
                out[column, row] = matrix[row, column]
    return out


@kernel
def affine(inputs: np.ndarray, strips: np.ndarray, bias: np.ndarray, relu: bool) -> np.ndarray:
    """A linear layer in one call, for a few rows."""
    out = np.empty((len(inputs), len(bias)), np.float32)
    _multiply(0, len(inputs), _strips(inputs), strips, out)
    for i in range(len(out)):
        for j in range(len(bias)):
            value = out[i, j] + bias[j]
            out[i, j] = np.float32(0) if relu and value < 0 else value
    return out


@kernel
def _strips(matrix: np.ndarray) -> np.ndarray:
    rows, columns = matrix.shape
    strips = np.empty((-(-columns // STRIP), rows, STRIP), np.float32)
    for row in range(rows):
        for strip in range(len(strips)):
            first, width = np.uint64(strip * STRIP), min(STRIP, columns - strip * STRIP)
            for j in range(width):
                strips[strip, row, j] = matrix[row, first + np.uint64(j)]
            for j in range(np.uint64(width), np.uint64(STRIP)):
                strips[strip, row, j] = 0
    return strips


@kernel
def _transposed(strips: np.ndarray, columns: int) -> np.ndarray:
    rows = strips.shape[1]
    out = np.empty((-(-rows // STRIP), columns, STRIP), np.float32)
    square, turned = np.empty((STRIP, STRIP), np.float32), np.empty((STRIP, STRIP), np.float32)
    for block in range(len(out)):
        height = min(STRIP, rows - block * STRIP)
        square[height:] = 0
        for strip in range(len(strips)):
            source, target = strips[strip, block * STRIP :], out[block, strip * STRIP :]
            for row in range(height):
                store_strip(square, row, load_strip(source, row))
            for i in range(0, min(STRIP, len(target)), 8):
                for j in range(0, STRIP, 8):
                    transpose_eight(square, j * STRIP + i, turned, i * STRIP + j)
            for row in range(min(STRIP, len(target))):
                store_strip(target, row, load_strip(turned, row))
    return out


@kernel
def _multiply(start: int, stop: int, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    sums = np.empty((min(_ROWS, stop - start), STRIP), np.float32)
    nonzeros = np.empty((len(left), len(sums)), np.uint64)
    for top in range(start, stop, _ROWS):
        rows = min(_ROWS, stop - top)
        for block in range(len(left)):
            factors = left[block, top:]
            for row in range(rows):
                nonzeros[block, row] = nonzero_bits(load_strip(factors, row))
        for strip in range(len(right)):
            sums[:] = 0
            for block in range(len(left)):
                factors, tile = left[block, top:], right[strip, block * STRIP :]
                for row in range(rows):
                    total, bits = load_strip(sums, row), nonzeros[block, row]
                    while bits:
                        k = lowest_bit(bits)
                        total = add_scaled(total, factors[row, np.uint64(k)], load_strip(tile, k))
                        bits &= bits - np.uint64(1)
                    store_strip(sums, row, total)
            first = np.uint64(strip * STRIP)
            for row in range(rows):
                for j in range(min(STRIP, out.shape[1] - strip * STRIP)):
                    out[np.uint64(top + row), first + np.uint64(j)] = sums[row, j]
