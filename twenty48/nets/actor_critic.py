"""What PPO needs from a network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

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
