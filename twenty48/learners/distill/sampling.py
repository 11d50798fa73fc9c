"""Batches from a weighted mix of datasets. The position in the data is one number."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from twenty48.core.errors import InputError
from twenty48.data.dataset import Dataset
from twenty48.data.rows import Rows, joined

_BLOCK = 32768  # rows read at once, so that the cost of each shard is shared by many batches


class Mix:
    """An endless sequence of rows, in which no row of a dataset returns before all its others have come."""

    def __init__(self, datasets: Sequence[Dataset], weights: Sequence[float], seed: int) -> None:
        for dataset in datasets:
            if not dataset.training_size:
                raise InputError(f"{dataset.folder} has no training rows: its few games are all held out")
        self._datasets, self._seed = datasets, seed
        self._counts = np.diff(np.round(np.cumsum([0, *weights]) / sum(weights) * _BLOCK)).astype(int)
        self._block = lru_cache(maxsize=1)(self._read_block)

    def rows(self, position: int, count: int) -> Rows:
        blocks = range(position // _BLOCK, (position + count - 1) // _BLOCK + 1)
        ends = [(n, position - n * _BLOCK, position + count - n * _BLOCK) for n in blocks]
        return joined([self._block(n).take(slice(max(0, start), stop)) for n, start, stop in ends])

    def _read_block(self, number: int) -> Rows:
        parts = [
            dataset.training_rows(_shuffled(number * int(count), count, dataset.training_size, self._seed))
            for dataset, count in zip(self._datasets, self._counts, strict=True)
        ]
        return joined(parts).take(np.random.default_rng([self._seed, number]).permutation(_BLOCK))


def _shuffled(first: int, count: int, size: int, seed: int) -> np.ndarray:
    """Part of a permutation that needs no memory: strides of the golden ratio, which spread most evenly."""
    stride = round(size * (math.sqrt(5) - 1) / 2)
    while math.gcd(stride, size) != 1:
        stride += 1
    start = (int(np.random.default_rng(seed).integers(size)) + first * stride) % size
    return (start + np.arange(count) * stride) % size
