"""One MLP that scores each legal move's afterstate."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from twenty48.game.batch import Afterstates
from twenty48.game.jit import hot_kernel, parallel
from twenty48.game.sparse import ACTIVE, FEATURES, sparse_features


class AfterstateNet(nn.Module):
    """With `canonical`, its outputs turn and mirror with the board."""

    def __init__(self, widths: Sequence[int], outputs: int, *, canonical: bool = True) -> None:
        super().__init__()
        self.canonical = canonical
        # The first layer's input is one-hot, so it sums 56 rows in place of a product with 656.
        self.table = nn.Parameter(torch.randn(FEATURES, widths[0]) * (0.5 / ACTIVE**0.5))
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([*widths, outputs]))

    def forward(self, boards: np.ndarray) -> torch.Tensor:
        """[M, outputs] for afterstates, given as uint8 [M, 4, 4]."""
        features = torch.from_numpy(sparse_features(boards, self.canonical)).to(self.table.device)
        if self.table.is_cpu:
            hidden = _SumOfRows.apply(self.table, features)
        else:
            hidden = functional.embedding_bag(features, self.table, mode="sum")
        for layer in self.layers:
            hidden = layer(hidden.relu_())
        return hidden

    def per_move(self, after: Afterstates) -> torch.Tensor:
        """[N, 4, outputs], with zeros for illegal moves, which cost nothing."""
        rows = np.flatnonzero(after.legal)
        outputs = self(after.boards.reshape(-1, 4, 4)[rows])
        spread = outputs.new_zeros(after.legal.size, outputs.shape[1])
        return spread.index_copy(0, torch.from_numpy(rows).to(outputs.device), outputs).unflatten(0, (-1, 4))


class _SumOfRows(torch.autograd.Function):
    """`embedding_bag`, with a backward pass that does not sort its indices."""

    @staticmethod
    def forward(context: Any, table: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        context.features = features.numpy()
        return functional.embedding_bag(features, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        upstream = gradients[0].contiguous().numpy()
        table = np.zeros((FEATURES, upstream.shape[1]), upstream.dtype)
        parallel(_add_to_rows, ACTIVE // 8, context.features, upstream, table, grain=1)
        return torch.from_numpy(table), None


@hot_kernel
def _add_to_rows(
    start: int, stop: int, features: np.ndarray, upstream: np.ndarray, table: np.ndarray
) -> None:
    """Goes by groups of 8 feature columns: their rows stay in the cache, and no other thread has them."""
    for group in range(start, stop):
        for i in range(len(features)):
            gradient = upstream[i]
            for column in range(8 * group, 8 * group + 8):
                row = table[features[i, column]]
                for j in range(len(gradient)):
                    row[j] += gradient[j]
