"""Optimisers. Each is called as `optimiser(parameter_groups, lr=rate, **arguments)`, like torch's own."""

from collections.abc import Callable
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import nn

from twenty48.core.errors import InputError
from twenty48.core.parts import Part, is_shipped
from twenty48.core.settings import Fraction, NonNegative
from twenty48.game.settings import Game
from twenty48.networks.kernels import kernels_are_on
from twenty48.networks.kernels.adam import LeanAdamW
from twenty48.networks.soap import Soap

Beta = Annotated[Fraction, Field(lt=1)]
Betas = tuple[Beta, Beta]


class Optimiser(Part):
    def build(self, network: nn.Module, rate: float, *, decay_vectors: bool = True) -> torch.optim.Optimizer:
        """Without `decay_vectors`, weight decay spares biases and norms."""
        parameters = list(network.parameters())
        groups: list[dict[str, Any]] = [{"params": parameters}]
        if not decay_vectors:
            matrices, vectors = ([p for p in parameters if (p.ndim > 1) == side] for side in (True, False))
            groups = [{"params": matrices}, {"params": vectors, "weight_decay": 0}]
        optimiser = self.factory(groups, lr=rate, **self.arguments)
        self.expect(isinstance(optimiser, torch.optim.Optimizer), "make a torch.optim.Optimizer", optimiser)
        return optimiser

    def check(self, game: Game) -> None:
        if "lr" in self.arguments:
            raise InputError("the learner sets the rate: drop lr, and set a key such as ppo.learning_rate")
        if not is_shipped(self.factory):
            self.outputs(game)

    def outputs(self, game: Game) -> torch.Tensor:
        """A small layer's weights after a few updates."""
        optimiser = self.build(layer := nn.Linear(4, 4), 0.1)
        for _ in range(8):
            optimiser.zero_grad()
            layer(torch.randn(16, 4)).square().mean().backward()
            optimiser.step()
        return nn.utils.parameters_to_vector(layer.parameters()).detach()


def rate_setter(optimiser: torch.optim.Optimizer, built_with: float) -> Callable[[float], None]:
    """A function that sets a new optimiser's learning rate, and keeps the ratios between its groups."""
    ratios = [group["lr"] / built_with for group in optimiser.param_groups]

    def set_rate(rate: float) -> None:
        for group, ratio in zip(optimiser.param_groups, ratios, strict=False):
            group["lr"] = ratio * rate

    return set_rate


def adam(
    groups: Any, lr: float, *, weight_decay: NonNegative = 0.0, betas: Betas = (0.9, 0.999)
) -> torch.optim.Optimizer:
    """With SB3's ε. Weight decay is decoupled."""
    kind = LeanAdamW if kernels_are_on() else torch.optim.AdamW
    return kind(groups, lr, betas, eps=1e-5, weight_decay=weight_decay, fused=True)


def adamw(
    groups: Any, lr: float, *, weight_decay: NonNegative = 0.0, betas: Betas = (0.9, 0.999)
) -> torch.optim.Optimizer:
    return torch.optim.AdamW(groups, lr, betas, weight_decay=weight_decay, fused=True)


def soap(
    groups: Any, lr: float, *, weight_decay: NonNegative = 0.0, betas: Betas = (0.9, 0.99)
) -> torch.optim.Optimizer:
    return Soap(groups, lr, betas, weight_decay)
