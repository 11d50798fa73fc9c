"""The transformer of reflex-2048. It has a token for each cell, for each move and for the value."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from twenty48.core.errors import InputError
from twenty48.core.settings import Count
from twenty48.game.boards import MAX_EXPONENT
from twenty48.game.move_features import MOVE_FEATURES
from twenty48.game.settings import STANDARD, Game
from twenty48.networks.features import move_features
from twenty48.networks.kernels.switch import blueprint


def _embedding(*shape: int, deviation: float = 0.02) -> nn.Parameter:
    return nn.Parameter(deviation * torch.randn(shape))


def _two_layers(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, outputs))


class BoardTransformer(nn.Module):
    def __init__(
        self,
        game: Game = STANDARD,
        *,
        width: Annotated[Count, Field(le=8192)],
        blocks: Annotated[Count, Field(le=64)],
        heads: Count,
        mlp_ratio: Annotated[Count, Field(le=16)] = 4,
        move_features: bool = True,
        published: bool = False,
    ) -> None:
        """`published` gives it the source's own feature scales, and its larger first tile embedding."""
        super().__init__()
        if width % heads:
            raise InputError(f"width {width} should be a multiple of heads {heads}")
        self.published = published
        self.exponents = _embedding(MAX_EXPONENT + 1, width, deviation=1 if published else 0.02)
        self.rows, self.columns = _embedding(game.rows, 1, width), _embedding(1, game.columns, width)
        self.moves, self.value_token = _embedding(4, width), _embedding(1, width)
        self.features = _two_layers(MOVE_FEATURES, width, width) if move_features else None
        self.blocks = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width, heads, mlp_ratio * width, 0, "gelu", batch_first=True, norm_first=True
                )
                for _ in range(blocks)
            ),
            nn.LayerNorm(width),
        )
        self.policy, self.value = nn.Linear(width, 1), _two_layers(width, width, 1)
        self.blueprint = blueprint(self)

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        tiles = nn.functional.embedding(boards.long().clamp(max=MAX_EXPONENT), self.exponents)
        tiles = (tiles + self.rows + self.columns).flatten(1, 2)  # [N, cells, width]
        moves = self.moves.expand(boards.shape[0], -1, -1)  # [N, 4, width]
        if self.features:
            moves = moves + self.features(move_features(boards, self.published).to(moves.dtype))
        value = self.value_token.expand(boards.shape[0], -1, -1)  # [N, 1, width]
        tokens = self.blocks(torch.cat([tiles, moves, value], dim=1))
        return self.policy(tokens[:, -5:-1])[..., 0], self.value(tokens[:, -1])[..., 0]
