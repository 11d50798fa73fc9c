"""The published network: two 2x2 convolutions and a linear layer, then an actor and a critic."""

from itertools import pairwise
from math import sqrt
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn

from twenty48.core.settings import Count, Positive
from twenty48.game.observations import CHANNELS
from twenty48.game.settings import STANDARD, Game
from twenty48.networks.contract import Player, linear_from, plain_player
from twenty48.networks.features import one_hot
from twenty48.networks.kernels import conv as kernels
from twenty48.networks.kernels import layers
from twenty48.networks.kernels.switch import accelerated, accelerated_play, blueprint, is_as_shipped

Width = Annotated[Count, Field(le=4096)]
Layers = Annotated[list[Width], Field(max_length=8)]

# The gains of SB3's orthogonal initialisation.
_HIDDEN_SIZE, _ACTOR_SIZE, _CRITIC_SIZE = sqrt(2), 0.01, 1.0


class Trunk(nn.Module):
    def __init__(self, game: Game, channels: int, features: int) -> None:
        super().__init__()
        self.shape, inputs = game.shape, game.cells * channels
        self.first = _orthogonal(nn.Conv2d(CHANNELS, channels, 2, padding=1), _HIDDEN_SIZE)
        self.second = _orthogonal(nn.Conv2d(channels, channels, 2), _HIDDEN_SIZE)
        self.linear = linear_from(nn.init.orthogonal_(torch.empty(inputs, features), _HIDDEN_SIZE))
        self.blueprint = blueprint(self)

    @accelerated(kernels.trunk)
    def forward(self, boards: Tensor) -> Tensor:
        planes = one_hot(boards).to(self.first.weight.dtype)  # [N, 16, rows, columns]
        planes = self.first(planes).relu()  # [N, channels, rows + 1, columns + 1]
        planes = self.second(planes).relu()  # [N, channels, rows, columns]
        return self.linear(planes.permute(0, 2, 3, 1).flatten(1)).relu()


class Head(nn.Sequential):
    """Linear layers with tanh between them."""

    blueprint: list[Any] | None = None  # a slice has none, and so no kernel

    @accelerated(layers.head)
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features)


class ConvNetwork(nn.Module):
    def __init__(
        self,
        game: Game = STANDARD,
        *,
        channels: Annotated[Count, Field(le=512)],
        features: Width,
        actor: Layers,
        critic: Layers,
        shared: bool = True,
        actor_gain: Positive = 1.0,
        critic_gain: Positive = 1.0,
    ) -> None:
        """A gain multiplies a head's output, and divides its last weights at the start: it sets the pace."""
        super().__init__()
        self.shape = game.shape
        self.trunks = nn.ModuleList(Trunk(game, channels, features) for _ in range(1 if shared else 2))
        self.actor = _head([features, *actor], 4, _ACTOR_SIZE / actor_gain)
        self.critic = _head([features, *critic], 1, _CRITIC_SIZE / critic_gain)
        self.actor_gain, self.critic_gain = actor_gain, critic_gain
        self.blueprint = blueprint(self)

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        features = [trunk(boards) for trunk in self.trunks]
        logits = self.actor(features[0]) * self.actor_gain
        values = self.critic(features[-1]).squeeze(1) * self.critic_gain
        return logits, values

    # The rest is for speed alone.

    splits_batches = property(is_as_shipped)

    def frozen(self) -> Player:
        return accelerated_play(self, kernels.player, plain_player(self))


def _head(widths: list[int], outputs: int, size: float) -> Head:
    head = Head()
    for inputs, width in pairwise(widths):
        head.extend([_orthogonal(nn.Linear(inputs, width), _HIDDEN_SIZE), nn.Tanh()])
    head.append(_orthogonal(nn.Linear(widths[-1], outputs), size))
    head.blueprint = blueprint(head)
    return head


def _orthogonal[Layer: (nn.Conv2d, nn.Linear)](layer: Layer, size: float) -> Layer:
    nn.init.orthogonal_(layer.weight, size)
    nn.init.zeros_(layer.get_parameter("bias"))
    return layer
