"""The published network: two 2x2 convolutions and a linear layer, then an actor and a critic."""

from itertools import pairwise
from math import sqrt
from typing import Annotated, TypeVar, cast

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from twenty48.core.parts import shipped
from twenty48.core.settings import Count, Positive
from twenty48.game.observations import CHANNELS, one_hot
from twenty48.networks import traced
from twenty48.networks.contract import Player, Traceable, as_array
from twenty48.networks.conv_frozen import FrozenHead, FrozenTrunk
from twenty48.networks.layers import TanhLayers, suits_kernels, weights_of
from twenty48.networks.patches import ByPatches

Layer = TypeVar("Layer", nn.Conv2d, nn.Linear)
Width = Annotated[Count, Field(le=4096)]
Layers = Annotated[list[Width], Field(max_length=8)]

# The gains of SB3's orthogonal initialisation.
_HIDDEN_SIZE, _ACTOR_SIZE, _CRITIC_SIZE = sqrt(2), 0.01, 1.0


class Trunk(nn.Module):
    def __init__(self, channels: int, features: int) -> None:
        super().__init__()
        self.first = _orthogonal(nn.Conv2d(CHANNELS, channels, 2, padding=1), _HIDDEN_SIZE)
        self.second = _orthogonal(nn.Conv2d(channels, channels, 2), _HIDDEN_SIZE)
        # The linear layer, as [cell and channel, feature]: the fast paths read it a row at a time.
        self.weight = nn.Parameter(nn.init.orthogonal_(torch.empty(16 * channels, features), _HIDDEN_SIZE))
        self.bias = nn.Parameter(torch.zeros(features))

    def forward(self, boards: np.ndarray) -> Tensor:
        return self.by_patches(boards) if suits_kernels(self.weight) else self.plain(boards)

    def plain(self, boards: np.ndarray) -> Tensor:
        return self.from_planes(torch.from_numpy(one_hot(boards)).to(self.weight.device))

    def from_planes(self, planes: Tensor) -> Tensor:
        cells = self.second(self.first(planes).relu()).relu().permute(0, 2, 3, 1)
        return torch.addmm(self.bias, cells.flatten(1), self.weight).relu()

    def by_patches(self, boards: np.ndarray) -> Tensor:
        return ByPatches.apply(boards, self.weight, self.bias, *weights_of([self.first, self.second]))

    def frozen(self) -> FrozenTrunk:
        return FrozenTrunk(*(each.numpy(force=True) for each in self.parameters()))


class Head(nn.Sequential):
    def __init__(self, widths: list[int], outputs: int, size: float) -> None:
        layers: list[nn.Module] = []
        for inputs, width in pairwise(widths):
            layers += [_orthogonal(nn.Linear(inputs, width), _HIDDEN_SIZE), nn.Tanh()]
        super().__init__(*layers, _orthogonal(nn.Linear(widths[-1], outputs), size))

    def forward(self, features: Tensor) -> Tensor:
        if suits_kernels(features):
            return TanhLayers.apply(features, *weights_of([*self][::2]))
        return self.plain(features)

    def plain(self, features: Tensor) -> Tensor:
        return super().forward(features)


@shipped
class ConvNetwork(nn.Module):
    splits_batches = True

    def __init__(
        self,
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
        self.trunks = nn.ModuleList(Trunk(channels, features) for _ in range(2 - shared))
        self.actor = Head([features, *actor], 4, _ACTOR_SIZE / actor_gain)
        self.critic = Head([features, *critic], 1, _CRITIC_SIZE / critic_gain)
        self.actor_gain, self.critic_gain = actor_gain, critic_gain

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        features = [trunk(as_array(boards)) for trunk in self.trunks]
        logits, values = self.actor(features[0]), self.critic(features[-1]).squeeze(1)
        return logits * self.actor_gain, values * self.critic_gain

    def traceable(self) -> Traceable:
        trunk = cast(Trunk, self.trunks[0])
        return lambda cells: self.actor.plain(trunk.from_planes(traced.one_hot(cells))) * self.actor_gain

    def frozen(self) -> Player:
        """Always on the CPU: for a few boards at a time, a round trip to a GPU costs more than the work."""
        trunks = [cast(Trunk, trunk).frozen() for trunk in self.trunks]
        actor, critic = FrozenHead(self.actor, self.actor_gain), FrozenHead(self.critic, self.critic_gain)

        def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            features = [trunk(boards) for trunk in trunks]
            return actor(features[0]), critic(features[-1])[:, 0]

        return play


def _orthogonal(layer: Layer, size: float) -> Layer:
    nn.init.orthogonal_(layer.weight, size)
    nn.init.zeros_(layer.get_parameter("bias"))
    return layer
