"""One MLP that scores what each legal move leaves behind, before the spawn."""

from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from twenty48.core.settings import Count
from twenty48.evaluation.objective import Tile
from twenty48.game.settings import STANDARD, Game
from twenty48.game.sparse import encoding
from twenty48.networks import features
from twenty48.networks.contract import MASKED, OnArrays, Player, linear_from, on_arrays, plain_player
from twenty48.networks.kernels import afterstate as kernels
from twenty48.networks.kernels.switch import accelerated, accelerated_play, blueprint, is_as_shipped

Widths = Annotated[list[Annotated[Count, Field(le=8192)]], Field(min_length=1, max_length=16)]


class AfterstateNetwork(nn.Module):
    """Each move gets a logit and a value. The board's value is their mean under the policy.

    With `canonical`, its outputs rotate and mirror with the board.
    """

    GAIN_CLASSES = 20  # by the gain's bit length
    LEVELS, SUM_PER_LEVEL = 2048, 32

    def __init__(
        self,
        game: Game = STANDARD,
        *,
        hidden: Widths,
        canonical: bool = False,
        gains: bool = False,
        levels: bool = False,
        downgrade_from: Annotated[Tile, Field(ge=64)] | None = None,
    ) -> None:
        super().__init__()
        self.shape, self.canonical = game.shape, canonical
        self.downgrade_exponent = downgrade_from.bit_length() - 1 if downgrade_from else None
        # An afterstate does not show what was merged on the way to it, but the reward does.
        self.by_gain = nn.Parameter(torch.zeros(self.GAIN_CLASSES, 2)) if gains else None
        # No move changes the sum of the tiles. Levels take its large effect on the value off the network.
        self.levels = nn.Parameter(torch.zeros(self.LEVELS)) if levels else None
        inputs, ones = encoding(game.shape).size, len(encoding(game.shape).starts)
        self.first = linear_from(torch.randn(inputs, hidden[0]) * (0.5 / ones**0.5), bias=False)
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([*hidden, 2]))
        self.blueprint = blueprint(self)

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        seen = features.downgraded(boards, self.downgrade_exponent) if self.downgrade_exponent else boards
        after, gains, legal = features.afterstates(seen)
        outputs = self.score(after.flatten(0, 1), legal.flatten()).view(-1, 4, 2)
        if self.by_gain is not None:
            # A product and not an index, whose gradient threads would add up in no fixed order.
            classes = features.one_hot_bit_lengths(gains, self.GAIN_CLASSES)
            outputs = outputs + classes.to(self.by_gain.dtype) @ self.by_gain
        logits, move_values = outputs.permute(2, 0, 1).contiguous().unbind()
        policy = logits.detach().masked_fill(~legal, MASKED).softmax(dim=1)
        values = (policy * move_values).sum(dim=1)
        if self.levels is not None:
            level = (features.tile_sums(boards) // self.SUM_PER_LEVEL).clamp(max=self.LEVELS - 1)
            values = values + self.levels.index_select(0, level)
        return logits, values

    @accelerated(kernels.score)
    def score(self, afterstates: Tensor, legal: Tensor) -> Tensor:
        """[M, 2]: a logit and a value for each of M afterstates, or zeros where it is not `legal` [M]."""
        ones = features.one_hot_patterns(afterstates, self.canonical)  # [M, 656] on 4x4
        hidden = self.first(ones.to(self.first.weight.dtype))
        for layer in self.layers:
            hidden = layer(hidden.relu())
        return hidden * legal[:, None]

    # The rest is for speed alone: functions of arrays, which hold until the weights change.

    splits_batches = property(is_as_shipped)

    def frozen(self) -> Player:
        return accelerated_play(self, kernels.player, plain_player(self))

    def frozen_score(self) -> OnArrays:
        plain = on_arrays(self, lambda after: self.score(after, after.new_ones(len(after), dtype=torch.bool)))
        return accelerated_play(self, kernels.scorer, plain)
