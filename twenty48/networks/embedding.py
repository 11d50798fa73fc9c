"""Sums of a table's rows: the product of a layer with inputs that are one-hot."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twenty48.game.jit import hot_kernel, parallel


def sum_rows(table: Tensor, rows: np.ndarray) -> Tensor:
    """`table[rows].sum(1)` for int32 rows [N, 4k], of which no two columns name the same row."""
    if table.is_cpu:
        return _SumRows.apply(table, rows)
    return functional.embedding_bag(torch.from_numpy(rows).to(table.device), table, mode="sum")


def summed_rows(table: np.ndarray, rows: np.ndarray, *, relu: bool = False) -> np.ndarray:
    """`sum_rows` without torch."""
    sums = np.empty((len(rows), table.shape[1]), table.dtype)
    floor = table.dtype.type(0 if relu else -np.inf)
    parallel(_sum_rows, len(rows), table, rows, floor, sums, grain=_grain(rows, table))
    return sums


def table_gradient(size: int, rows: np.ndarray, upstream: np.ndarray) -> np.ndarray:
    table = np.zeros((size, upstream.shape[1]), upstream.dtype)
    parallel(_add_to_rows, rows.shape[1] // 4, rows, upstream, table, grain=2)
    return table


def _grain(rows: np.ndarray, table: np.ndarray) -> int:
    return 1 + (1 << 21) // (rows.shape[1] * table.shape[1])


class _SumRows(torch.autograd.Function):
    """`embedding_bag`, with a backward pass that does not sort its indices."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: np.ndarray) -> Tensor:
        context.rows, context.size = rows, len(table)
        return functional.embedding_bag(torch.from_numpy(rows), table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        upstream = gradients[0].contiguous().numpy()
        return torch.from_numpy(table_gradient(context.size, context.rows, upstream)), None


@hot_kernel
def _sum_rows(
    start: int, stop: int, table: np.ndarray, rows: np.ndarray, floor: Any, sums: np.ndarray
) -> None:
    last = rows.shape[1] - 4
    for i in range(start, stop):
        total = sums[i]
        for k in range(0, rows.shape[1], 4):
            a, b = table[np.uint64(rows[i, k])], table[np.uint64(rows[i, k + 1])]
            c, d = table[np.uint64(rows[i, k + 2])], table[np.uint64(rows[i, k + 3])]
            for j in range(len(total)):
                value = total[j] + a[j] + b[j] + c[j] + d[j] if k else a[j] + b[j] + c[j] + d[j]
                total[j] = floor if k == last and value < floor else value


@hot_kernel
def _add_to_rows(start: int, stop: int, rows: np.ndarray, upstream: np.ndarray, table: np.ndarray) -> None:
    """Goes by groups of 4 columns: their rows stay in the cache, and no other thread has them."""
    for group in range(start, stop):
        for i in range(len(rows)):
            gradient = upstream[i]
            for column in range(4 * group, 4 * group + 4):
                row = table[np.uint64(rows[i, column])]
                for j in range(len(gradient)):
                    row[j] += gradient[j]
