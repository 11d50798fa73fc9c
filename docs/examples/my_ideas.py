"""A network, a reward term and an agent."""

import numpy as np
import torch
from torch import nn

import twenty48


class Net(nn.Module):
    """An MLP on an embedding of each cell's tile."""

    def __init__(self, game: twenty48.Game, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Embedding(18, 8),
            nn.Flatten(),
            nn.Linear(8 * game.cells, width),
            nn.ReLU(),
            nn.Linear(width, 5),
        )

    def forward(self, boards: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = self.layers(boards.long())
        return outputs[:, :4], outputs[:, 4]


def corner(transition: twenty48.Transition, power: float) -> np.ndarray:
    """Up to 1, the nearer the largest tile in a corner is to the largest on the board."""
    boards = transition.boards
    corners = boards[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    return (corners.max(axis=1) / boards.max(axis=(1, 2))) ** power


class MyAgent(twenty48.Agent):
    """Keeps cells empty, and large tiles near the top left."""

    symmetric = False

    def __init__(self, pull: float = 1.0) -> None:
        self.weights = pull * 0.5 ** np.add.outer(np.arange(4), np.arange(4))

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        after = twenty48.afterstates(boards).boards  # [N, 4 moves, 4, 4]
        return (after == 0).sum(axis=(2, 3)) + (after * self.weights).sum(axis=(2, 3))
