"""One MLP that scores what each legal move leaves behind, before the spawn."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, cast

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from twenty48.core.parts import shipped
from twenty48.core.settings import Count
from twenty48.evaluation.objective import Tile
from twenty48.game.batch import Afterstates, afterstates, tile_sums
from twenty48.game.downgrading import downgraded
from twenty48.game.jit import hot_kernel, parallel
from twenty48.game.sparse import ACTIVE, FEATURES, sparse_features
from twenty48.networks import traced
from twenty48.networks.contract import MASKED, Logits, Player, Traceable, as_array
from twenty48.networks.embedding import summed_rows
from twenty48.networks.layers import ReluLayers, suits_kernels, weights_of
from twenty48.networks.sparse_products import affine, frozen_linear

_GAIN_CLASSES = 20  # by the gain's bit length
_LEVELS, _SUM_PER_LEVEL = 2048, 32
_ROWS_IN_CACHE, _ROWS_FOR_A_THREAD = 256, 96
_MOST_ROWS_ON_A_GPU = 1 << 17
_GAMES_ON_A_CPU = 1024  # for fewer, a round trip to a GPU gains little, and changes the rounding

Scorer = Callable[[np.ndarray], np.ndarray]
Widths = Annotated[list[Annotated[Count, Field(le=8192)]], Field(min_length=1, max_length=16)]


@shipped
class AfterstateNetwork(nn.Module):
    """Each move gets a logit and a value. The board's value is their mean under the policy.

    With `canonical`, its outputs rotate and mirror with the board.
    """

    splits_batches = True

    def __init__(
        self,
        *,
        hidden: Widths,
        canonical: bool = False,
        gains: bool = False,
        levels: bool = False,
        downgrade_from: Annotated[Tile, Field(ge=64)] | None = None,
    ) -> None:
        super().__init__()
        self.canonical = canonical
        self.downgrade_exponent = downgrade_from.bit_length() - 1 if downgrade_from else None
        # An afterstate does not show what was merged on the way to it, but the reward does.
        self.by_gain = nn.Parameter(torch.zeros(_GAIN_CLASSES, 2)) if gains else None
        # No move changes the sum of the tiles. Levels take its large effect on the value off the network.
        self.levels = nn.Parameter(torch.zeros(_LEVELS)) if levels else None
        # The first layer's input is one-hot, so it sums 56 rows in place of a product with 656.
        self.table = nn.Parameter(torch.randn(FEATURES, hidden[0]) * (0.5 / ACTIVE**0.5))
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([*hidden, 2]))

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        after = self._afterstates(array := as_array(boards))
        outputs = self.per_move(after)
        if self.by_gain is not None:
            # A product and not an index, whose gradient threads would add up in no fixed order.
            outputs = outputs + self._ones(_gain_classes(after)[..., None], _GAIN_CLASSES) @ self.by_gain
        logits, values = outputs.permute(2, 0, 1).contiguous()
        policy = logits.detach().masked_fill(self._tensor(~after.legal), MASKED).softmax(dim=1)
        value = (policy * values).sum(dim=1)
        if self.levels is not None:
            value = value + self.levels.index_select(0, self._tensor(_level_index(array)))
        return logits, value

    def score(self, boards: np.ndarray) -> Tensor:
        """[M, 2]: a logit and a value for each afterstate, given as uint8 [M, 4, 4]."""
        features = sparse_features(boards, self.canonical)
        if suits_kernels(self.table):
            return ReluLayers.apply(features, self.table, *weights_of(self.layers))
        return self._from_ones(self._ones(features, FEATURES))

    def per_move(self, after: Afterstates) -> Tensor:
        """[N, 4, 2], with zeros for illegal moves, which cost nothing."""
        rows = np.flatnonzero(after.legal)
        outputs = self.score(after.boards.reshape(-1, 4, 4).take(rows, 0))
        spread = outputs.new_zeros(after.legal.size, 2)
        return spread.index_copy(0, self._tensor(rows), outputs).unflatten(0, (-1, 4))

    def frozen_score(self, most_on_a_cpu: int = 0) -> Scorer:
        """`score` until the weights change, by kernels that skip the ReLUs' zeros.

        No board's result depends on the rest of its batch, unless that goes to the network's GPU.
        """
        table, canonical, on_cpu = self.table.numpy(force=True), self.canonical, self.table.is_cpu
        *hidden, last = (frozen_linear(cast(nn.Linear, layer)) for layer in self.layers)

        def fill(start: int, stop: int, boards: np.ndarray, outputs: np.ndarray) -> None:
            for first in range(start, stop, _ROWS_IN_CACHE):
                part = slice(first, min(first + _ROWS_IN_CACHE, stop))
                values = summed_rows(table, sparse_features(boards[part], canonical))
                for layer in hidden:
                    values = affine(values, *layer, True)
                outputs[part] = affine(values, *last, False)

        def score(boards: np.ndarray) -> np.ndarray:
            outputs = np.empty((len(boards), 2), np.float32)
            if on_cpu or len(boards) <= most_on_a_cpu:
                parallel(fill, len(boards), boards, outputs, grain=_ROWS_FOR_A_THREAD)
                return outputs
            with torch.no_grad():
                for first in range(0, len(boards), _MOST_ROWS_ON_A_GPU):
                    part = slice(first, first + _MOST_ROWS_ON_A_GPU)
                    outputs[part] = self.score(boards[part]).numpy(force=True)
            return outputs

        return score

    def frozen_logits(self) -> Logits:
        per_move = self._frozen_per_move()
        return lambda boards: per_move(self._afterstates(boards))[..., 0]

    def frozen(self) -> Player:
        per_move = self._frozen_per_move()
        levels = None if self.levels is None else self.levels.numpy(force=True)

        def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            outputs = per_move(after := self._afterstates(boards))
            values = np.zeros(len(boards), np.float32) if levels is None else levels[_level_index(boards)]
            _add_mean_values(outputs, after.legal, values)
            return np.ascontiguousarray(outputs[..., 0]), values

        return play

    def _frozen_per_move(self) -> Callable[[Afterstates], np.ndarray]:
        score = self.frozen_score(4 * _GAMES_ON_A_CPU)
        by_gain = None if self.by_gain is None else self.by_gain.numpy(force=True)

        def per_move(after: Afterstates) -> np.ndarray:
            outputs, rows = np.zeros((len(after.legal), 4, 2), np.float32), after.legal.ravel().nonzero()[0]
            # A move's two outputs as one number, which NumPy places several times as quickly.
            pairs = score(after.boards.reshape(-1, 4, 4).take(rows, 0)).view(np.uint64)
            outputs.view(np.uint64).put(rows, pairs)
            return outputs if by_gain is None else outputs + by_gain.take(_gain_classes(after), 0)

        return per_move

    def traceable(self) -> Traceable:
        def logits(cells: Tensor) -> Tensor:
            if self.downgrade_exponent:
                cells = traced.downgraded(cells, self.downgrade_exponent)
            after, gains = traced.afterstates(cells)
            after = after.flatten(0, 1)
            ones = traced.sparse_features(traced.canonical(after)[0] if self.canonical else after)
            found = self._from_ones(ones)[:, 0].view(-1, 4)
            if self.by_gain is None:
                return found
            bit_lengths = (gains[..., None] >= 2 ** torch.arange(_GAIN_CLASSES - 1)).sum(dim=2)
            return found + self.by_gain[:, 0][bit_lengths]

        return logits

    def _afterstates(self, boards: np.ndarray) -> Afterstates:
        return afterstates(downgraded(boards, self.downgrade_exponent) if self.downgrade_exponent else boards)

    def _from_ones(self, ones: Tensor) -> Tensor:
        hidden = ones @ self.table
        for layer in self.layers:
            hidden = layer(hidden.relu())
        return hidden

    def _ones(self, positions: np.ndarray, size: int) -> Tensor:
        ones = self.table.new_zeros(*positions.shape[:-1], size)
        return ones.scatter_(-1, self._tensor(positions).long(), 1)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.table.device)


def _gain_classes(after: Afterstates) -> np.ndarray:
    return np.minimum(np.frexp(after.gains)[1], _GAIN_CLASSES - 1)


def _level_index(boards: np.ndarray) -> np.ndarray:
    return np.minimum(tile_sums(boards) // _SUM_PER_LEVEL, _LEVELS - 1)


@hot_kernel
def _add_mean_values(outputs: np.ndarray, legal: np.ndarray, values: np.ndarray) -> None:
    """The moves' values, weighted by the policy."""
    for i in range(len(values)):
        top, total, weighted = np.float32(MASKED), np.float32(0), np.float32(0)
        for move in range(4):
            top = max(top, outputs[i, move, 0] if legal[i, move] else top)
        for move in range(4):
            weight = np.exp((outputs[i, move, 0] if legal[i, move] else np.float32(MASKED)) - top)
            total, weighted = total + weight, weighted + weight * outputs[i, move, 1]
        values[i] += weighted / total
