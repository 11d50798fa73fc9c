"""What PPO needs from a network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from twenty48.config.ppo import Model
from twenty48.config.run import import_named

MASKED = -1e8  # the logit of an illegal move, as in sb3-contrib: -inf would make the entropy NaN

Player = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class ActorCritic(nn.Module):
    def forward(self, boards: np.ndarray) -> tuple[Tensor, Tensor]:
        """Logits [N, 4], not yet masked, and values [N] for uint8 boards [N, 4, 4]."""
        raise NotImplementedError

    def frozen(self) -> Player:
        """`forward` on arrays, without gradients. Make a new one after the weights change."""

        def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            with torch.no_grad():
                logits, values = self(boards)
            return logits.cpu().numpy(), values.cpu().numpy()

        return play


def build_network(model: Model) -> ActorCritic:
    return import_named(model.network_class)(model)
