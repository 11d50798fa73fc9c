"""Sums of a table's rows: the product of a layer with inputs that are one-hot."""

import numpy as np

from twenty48.game.jit import hot_kernel, parallel
from twenty48.networks.kernels.layers import RELU, back_through


def summed_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`relu(table[rows].sum(1))` for int32 rows [N, 4 or more], of which no two columns name the same row."""
    sums = np.empty((len(rows), table.shape[1]), np.float32)
    parallel(_sum_rows, len(rows), table, rows, sums, grain=1 + (1 << 21) // (rows.shape[1] * table.shape[1]))
    return sums


def table_gradient(size: int, rows: np.ndarray, sums: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """From the gradient by `summed_rows`, which it overwrites."""
    back_through(RELU, gradient, sums)
    table = np.zeros((size, sums.shape[1]), np.float32)
    parallel(_add_to_rows, -(-rows.shape[1] // 4), rows, gradient.reshape(sums.shape), table, grain=2)
    return table


@hot_kernel
def _sum_rows(start: int, stop: int, table: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    spare, last, zero = rows.shape[1] % 4, rows.shape[1] - 4, np.float32(0)
    for i in range(start, stop):
        total = sums[i]
        for k in range(spare):
            a = table[np.uint64(rows[i, k])]
            for j in range(len(total)):
                total[j] = total[j] + a[j] if k else a[j]
        for k in range(spare, rows.shape[1], 4):
            a, b = table[np.uint64(rows[i, k])], table[np.uint64(rows[i, k + 1])]
            c, d = table[np.uint64(rows[i, k + 2])], table[np.uint64(rows[i, k + 3])]
            for j in range(len(total)):
                value = total[j] + a[j] + b[j] + c[j] + d[j] if k else a[j] + b[j] + c[j] + d[j]
                total[j] = zero if k == last and value < zero else value


@hot_kernel
def _add_to_rows(start: int, stop: int, rows: np.ndarray, upstream: np.ndarray, table: np.ndarray) -> None:
    """Goes by groups of 4 columns: their rows stay in the cache, and no other thread has them."""
    for group in range(start, stop):
        for i in range(len(rows)):
            gradient = upstream[i]
            for column in range(4 * group, min(4 * group + 4, rows.shape[1])):
                row = table[np.uint64(rows[i, column])]
                for j in range(len(gradient)):
                    row[j] += gradient[j]
