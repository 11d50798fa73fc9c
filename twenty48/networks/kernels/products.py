"""Products of float32 matrices and their gradients, each by the quicker way for the zeros that it holds."""

from functools import cached_property

import numpy as np

from twenty48.game.jit import hot_kernel
from twenty48.networks.kernels.sparse_products import Tiled, sparse_product, tiled, transposed
from twenty48.networks.kernels.strips import STRIP

_BREAK_EVEN = 0.7  # the share of nonzeros at which skipping the rest is as quick as BLAS
_SAMPLED_ROWS = 16


class Factor:
    """A matrix, with what the products that it enters find out about it."""

    def __init__(self, array: np.ndarray, transpose_of: "Factor | None" = None) -> None:
        self.array, self._source = array, transpose_of

    @property
    def T(self) -> "Factor":
        return self._source or Factor(self.array.T, self)

    @cached_property
    def density(self) -> float:
        if self._source:
            return self._source.density
        sample = self.array[:: 1 + len(self.array) // _SAMPLED_ROWS]
        return np.count_nonzero(sample != 0) / max(1, sample.size)

    @cached_property
    def tiles(self) -> Tiled:
        return transposed(self._source.tiles) if self._source else tiled(self.array)


def product(left: Factor, right: Factor) -> np.ndarray:
    columns = right.array.shape[1]
    if 2 * columns >= STRIP and left.density * (columns + -columns % STRIP) < _BREAK_EVEN * columns:
        return sparse_product(left.tiles, right.tiles)
    return left.array @ right.array


def through_product(gradient: np.ndarray, left: Factor, right: Factor) -> tuple[np.ndarray, np.ndarray]:
    """The gradients by the two factors, from that by their product."""
    upstream = Factor(gradient)
    return product(upstream, right.T), product(left.T, upstream)


def through_live_columns(gradient: np.ndarray, left: Factor, right: Factor) -> tuple[np.ndarray, np.ndarray]:
    """`through_product` below a ReLU. Large returns switch half of such units off for every board."""
    live = np.flatnonzero(gradient.any(axis=0))
    if not 0 < len(live) < 0.7 * gradient.shape[1]:
        return through_product(gradient, left, right)
    upstream = gradient.take(live, axis=1)
    of_right = np.zeros_like(right.array)
    _set_columns(of_right, live, product(left.T, Factor(upstream)))
    return upstream @ right.array.take(live, axis=1).T, of_right


@hot_kernel
def _set_columns(matrix: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(matrix)):
        for j in range(len(columns)):
            matrix[row, np.uint64(columns[j])] = values[row, j]
