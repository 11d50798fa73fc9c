"""The 21-token transformer of reflex-2048: 16 tiles, 4 moves and a value token."""

import torch
from torch import nn

from twenty48.config.distill import TransformerShape
from twenty48.game.boards import MAX_EXPONENT
from twenty48.game.move_features import MOVE_FEATURES


def _embedding(*shape: int) -> nn.Parameter:
    return nn.Parameter(0.02 * torch.randn(shape))


def _two_layers(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, outputs))


class BoardTransformer(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        width = shape.width
        self.exponents = _embedding(MAX_EXPONENT + 1, width)
        self.rows, self.columns = _embedding(4, 1, width), _embedding(1, 4, width)
        self.moves, self.value_token = _embedding(4, width), _embedding(1, width)
        self.features = _two_layers(MOVE_FEATURES, width, width) if shape.move_features else None
        self.blocks = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width, shape.heads, shape.mlp_ratio * width, 0, "gelu", batch_first=True, norm_first=True
                )
                for _ in range(shape.blocks)
            ),
            nn.LayerNorm(width),
        )
        self.policy, self.value = nn.Linear(width, 1), _two_layers(width, width, 1)

    def forward(self, boards: torch.Tensor, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits [N, 4] and values [N], from exponents [N, 4, 4] and move features [N, 4, 14]."""
        tiles = nn.functional.embedding(boards.long().clamp(max=MAX_EXPONENT), self.exponents)
        tiles = (tiles + self.rows + self.columns).flatten(1, 2)
        moves = (
            self.moves + self.features(features) if self.features else self.moves.expand(len(boards), -1, -1)
        )
        tokens = self.blocks(torch.cat([tiles, moves, self.value_token.expand(len(boards), -1, -1)], dim=1))
        return self.policy(tokens[:, 16:20])[..., 0], self.value(tokens[:, 20])[..., 0]
