"""Products of float32 matrices that skip the zeros of their left factor. After a ReLU, that is most of it.

No result depends on the number of threads, and no row of `multiply`'s on the other rows.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from twenty48.game.jit import get_threads, hot_kernel, inline, kernel, parallel
from twenty48.game.lanes import I32, I64, VectorType, call_llvm, constant, load_and_store, operation

_BREAK_EVEN = 0.7  # the share of nonzeros at which skipping the rest is as quick as BLAS
_SAMPLED_ROWS = 16
_ROWS = 512  # of the left factor at a time, whose sums stay in a core's second cache
_WORK_FOR_A_THREAD = 1 << 24  # multiplications, zeros included

# A strip is 64 floats that stay in SIMD registers. Numba's own loops keep sums in memory, at half the speed.
STRIP = 64
_STRIP, _VECTOR = VectorType(types.float32, STRIP), ir.VectorType(ir.FloatType(), STRIP)
load_strip, store_strip = load_and_store(_STRIP)


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`, by the quicker way for the zeros that `left` holds."""
    rows, columns = len(left), right.shape[1]
    if 2 * columns < STRIP or density(left) * (columns + -columns % STRIP) >= _BREAK_EVEN * columns:
        return left @ right
    out = np.empty((rows, columns), np.float32)
    threads = max(1, min(get_threads(), out.size * len(right) // _WORK_FOR_A_THREAD))
    parallel(multiply, rows, tiled(left), tiled(right), out, grain=max(1, rows // threads))
    return out


def density(matrix: np.ndarray) -> float:
    """About what share of it is not zero."""
    return _sampled_density(matrix.T if matrix.flags.fortran else np.ascontiguousarray(matrix))


def tiled(matrix: np.ndarray) -> np.ndarray:
    """[columns / STRIP, rows, STRIP], padded with zeros. 64 rows of a strip fit a core's first cache."""
    return _strips_of_transpose(matrix.T) if matrix.flags.fortran else strips_of(np.ascontiguousarray(matrix))


@kernel
def transpose(matrix: np.ndarray) -> np.ndarray:
    """A contiguous `matrix.T`, several times as quickly as NumPy copies one."""
    out = np.empty(matrix.shape[::-1], np.float32)
    _copy_transposed(matrix, out)
    return out


@kernel
def strips_of(matrix: np.ndarray) -> np.ndarray:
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
def _strips_of_transpose(matrix: np.ndarray) -> np.ndarray:
    strips = np.empty((-(-len(matrix) // STRIP), matrix.shape[1], STRIP), np.float32)
    if len(matrix) % STRIP:
        strips[-1] = 0
    for strip in range(len(strips)):
        _copy_transposed(matrix[strip * STRIP : (strip + 1) * STRIP], strips[strip])
    return strips


@inline
def _copy_transposed(source: np.ndarray, target: np.ndarray) -> None:
    whole = len(source) // 8 * 8
    for top in range(0, whole, 8):  # eight rows at a time become vector shuffles
        for column in range(source.shape[1]):
            for row in range(8):
                target[column, np.uint64(top + row)] = source[np.uint64(top + row), column]
    for row in range(whole, len(source)):
        for column in range(source.shape[1]):
            target[column, row] = source[row, column]


@kernel
def multiply(start: int, stop: int, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """These rows of the product of two tiled matrices."""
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


@hot_kernel
def _sampled_density(matrix: np.ndarray) -> float:
    nonzeros = count = 0
    for row in range(0, len(matrix), 1 + len(matrix) // _SAMPLED_ROWS):
        for column in range(matrix.shape[1]):
            nonzeros += matrix[row, column] != 0
        count += matrix.shape[1]
    return nonzeros / max(1, count)


@operation(_STRIP, _STRIP, types.float32, _STRIP)
def add_scaled(builder: Any, total: Any, factor: Any, strip: Any) -> Any:
    """`total + factor * strip`."""
    single = builder.insert_element(_VECTOR(None), factor, I32(0))
    factors = builder.shuffle_vector(single, single, constant(I32, [0] * STRIP))
    return call_llvm(builder, f"llvm.fmuladd.v{STRIP}f32", _VECTOR, factors, strip, total)


@operation(types.uint64, _STRIP)
def nonzero_bits(builder: Any, strip: Any) -> Any:
    """A bit for each number that is not 0, NaN included."""
    return builder.bitcast(builder.fcmp_unordered("!=", strip, _VECTOR(None)), I64)


@operation(types.int64, types.uint64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(1))
