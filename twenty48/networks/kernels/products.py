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
        return _sampled_density(self.array)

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
    by_left = product(upstream, right.T)
    if left.density < upstream.density:
        return by_left, product(left.T, upstream)
    return by_left, product(upstream.T, left).T


def column_sums(matrix: np.ndarray) -> np.ndarray:
    """Several times as quick as `matrix.sum(axis=0)`."""
    return np.ones(len(matrix), np.float32) @ matrix


@hot_kernel
def _sampled_density(matrix: np.ndarray) -> float:
    nonzeros = count = 0
    for row in range(0, len(matrix), 1 + len(matrix) // _SAMPLED_ROWS):
        for column in range(matrix.shape[1]):
            nonzeros += matrix[row, column] != 0
        count += matrix.shape[1]
    return nonzeros / max(1, count)
