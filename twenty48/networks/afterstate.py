"""One MLP that scores what each legal move leaves behind, before the spawn."""

from itertools import pairwise
from typing import Annotated, cast

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from twenty48.core.parts import shipped
from twenty48.core.settings import Count
from twenty48.game.batch import Afterstates, afterstates
from twenty48.game.boards import tile_values
from twenty48.game.jit import parallel
from twenty48.game.sparse import ACTIVE, FEATURES, sparse_features
from twenty48.networks import traced
from twenty48.networks.contract import MASKED, Logits, Traceable, as_array
from twenty48.networks.embedding import sum_rows, summed_rows
from twenty48.networks.sparse_products import affine, frozen_linear

_GAIN_CLASSES = 20  # by the gain's bit length
_LEVELS, _SUM_PER_LEVEL = 2048, 32
_BOARDS_IN_CACHE, _BOARDS_FOR_A_THREAD = 64, 32

Widths = Annotated[list[Annotated[Count, Field(le=8192)]], Field(min_length=1, max_length=16)]


@shipped
class AfterstateNetwork(nn.Module):
    """Each move gets a logit and a value. The board's value is their mean under the policy.

    With `canonical`, its outputs rotate and mirror with the board.
    """

    def __init__(
        self, *, hidden: Widths, canonical: bool = False, gains: bool = False, levels: bool = False
    ) -> None:
        super().__init__()
        self.canonical = canonical
        # An afterstate does not show what was merged on the way to it, but the reward does.
        self.by_gain = nn.Parameter(torch.zeros(_GAIN_CLASSES, 2)) if gains else None
        # No move changes the sum of the tiles. Levels take its large effect on the value off the network.
        self.levels = nn.Parameter(torch.zeros(_LEVELS)) if levels else None
        # The first layer's input is one-hot, so it sums 56 rows in place of a product with 656.
        self.table = nn.Parameter(torch.randn(FEATURES, hidden[0]) * (0.5 / ACTIVE**0.5))
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([*hidden, 2]))

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        after = afterstates(array := as_array(boards))
        outputs = self.per_move(after)
        if self.by_gain is not None:
            classes = _gain_classes(after)
            # A product and not an index, whose gradient threads would add up in no fixed order.
            outputs = outputs + self._tensor(np.eye(_GAIN_CLASSES, dtype=np.float32)[classes]) @ self.by_gain
        logits, values = outputs.permute(2, 0, 1).contiguous()
        policy = logits.detach().masked_fill(self._tensor(~after.legal), MASKED).softmax(dim=1)
        value = (policy * values).sum(dim=1)
        if self.levels is not None:
            index = np.minimum(tile_values(array).sum(axis=(1, 2)) // _SUM_PER_LEVEL, _LEVELS - 1)
            value = value + self.levels.index_select(0, self._tensor(index))
        return logits, value

    def score(self, boards: np.ndarray) -> Tensor:
        """[M, 2]: a logit and a value for each afterstate, given as uint8 [M, 4, 4]."""
        hidden = sum_rows(self.table, sparse_features(boards, self.canonical))
        for layer in self.layers:
            hidden = layer(hidden.relu_())
        return hidden

    def per_move(self, after: Afterstates) -> Tensor:
        """[N, 4, 2], with zeros for illegal moves, which cost nothing."""
        rows = np.flatnonzero(after.legal)
        outputs = self.score(after.boards.reshape(-1, 4, 4)[rows])
        spread = outputs.new_zeros(after.legal.size, 2)
        return spread.index_copy(0, self._tensor(rows), outputs).unflatten(0, (-1, 4))

    def frozen_logits(self) -> Logits:
        """By kernels that skip the ReLUs' zeros. No board's result depends on the rest of its batch."""
        table, canonical = self.table.detach().numpy(), self.canonical
        *hidden, last = (frozen_linear(cast(nn.Linear, layer)) for layer in self.layers)
        by_gain = None if self.by_gain is None else self.by_gain.detach().numpy()[:, 0]

        def fill(start: int, stop: int, boards: np.ndarray, logits: np.ndarray) -> None:
            for first in range(start, stop, _BOARDS_IN_CACHE):
                part = slice(first, min(first + _BOARDS_IN_CACHE, stop))
                after, found = afterstates(boards[part]), logits[part].reshape(-1)
                rows = after.legal.reshape(-1).nonzero()[0]
                features = sparse_features(after.boards.reshape(-1, 4, 4).take(rows, 0), canonical)
                values = summed_rows(table, features, relu=True)
                for layer in hidden:
                    values = affine(values, *layer, True)
                found[rows] = affine(values, *last, False)[:, 0]
                if by_gain is not None:
                    logits[part] += by_gain[_gain_classes(after)]

        def all_logits(boards: np.ndarray) -> np.ndarray:
            logits = np.zeros((len(boards), 4), np.float32)
            parallel(fill, len(boards), boards, logits, grain=_BOARDS_FOR_A_THREAD)
            return logits

        return all_logits

    def traceable(self) -> Traceable:
        def logits(cells: Tensor) -> Tensor:
            after, gains = traced.afterstates(cells)
            after = after.flatten(0, 1)
            hidden = (
                traced.sparse_features(traced.canonical(after)[0] if self.canonical else after) @ self.table
            )
            for layer in self.layers:
                hidden = layer(hidden.relu())
            found = hidden[:, 0].view(-1, 4)
            if self.by_gain is None:
                return found
            bit_lengths = (gains[..., None] >= 2 ** torch.arange(_GAIN_CLASSES - 1)).sum(dim=2)
            return found + self.by_gain[:, 0][bit_lengths]

        return logits

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.table.device)


def _gain_classes(after: Afterstates) -> np.ndarray:
    return np.minimum(np.frexp(after.gains)[1], _GAIN_CLASSES - 1)
