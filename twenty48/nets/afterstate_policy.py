"""An actor and a critic that look at what each move leaves behind, before the spawn."""

import numpy as np
import torch
from torch import Tensor, nn

from twenty48.config.ppo import AfterstateModel
from twenty48.game.batch import afterstates
from twenty48.game.boards import tile_values
from twenty48.nets.actor_critic import MASKED, ActorCritic
from twenty48.nets.afterstate import AfterstateNet

_GAIN_CLASSES = 20  # by the gain's bit length
_LEVELS, _SUM_PER_LEVEL = 2048, 32


class AfterstateActorCritic(ActorCritic):
    """Each move gets a logit and a value. The board's value is their mean under the policy."""

    def __init__(self, model: AfterstateModel) -> None:
        super().__init__()
        self.net = AfterstateNet(model.hidden, 2, canonical=model.canonical)
        # An afterstate does not show what was merged on the way to it, but the reward does.
        self.by_gain = nn.Parameter(torch.zeros(_GAIN_CLASSES, 2))
        # No move changes the sum of the tiles. Levels take its large effect on the value off the network.
        self.levels = nn.Parameter(torch.zeros(_LEVELS)) if model.levels else None

    def forward(self, boards: np.ndarray) -> tuple[Tensor, Tensor]:
        after = afterstates(boards)
        classes = np.minimum(np.frexp(after.gains)[1], _GAIN_CLASSES - 1)
        # A product and not an index, whose gradient threads would add up in no fixed order.
        gains = np.eye(_GAIN_CLASSES, dtype=np.float32)[classes]
        device = self.by_gain.device
        outputs = self.net.per_move(after) + torch.tensor(gains, device=device) @ self.by_gain
        logits, values = outputs.permute(2, 0, 1).contiguous()
        policy = logits.detach().masked_fill(torch.from_numpy(~after.legal).to(device), MASKED).softmax(dim=1)
        value = (policy * values).sum(dim=1)
        if self.levels is not None:
            index = np.minimum(tile_values(boards).sum(axis=(1, 2)) // _SUM_PER_LEVEL, _LEVELS - 1)
            value = value + self.levels.index_select(0, torch.from_numpy(index).to(device))
        return logits, value
