"""A network as an sb3-contrib policy, whose observations are the boards themselves."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from twenty48.core.errors import InputError
from twenty48.core.parts import is_shipped
from twenty48.game.boards import sample_boards
from twenty48.game.settings import STANDARD, Game
from twenty48.networks.contract import Network
from twenty48.networks.optimisers import Optimiser, rate_setter


class PolicyNetwork(Network):
    def check(self, game: Game) -> None:
        """PPO plays in evaluation mode and learns in training mode, and its ratio must start at 1."""
        super().check(game)
        if is_shipped(self.factory):
            return
        network, boards = self.build(game), torch.from_numpy(sample_boards(32, game))
        with torch.no_grad():
            for weight in network.parameters():
                if weight.is_floating_point() and not weight.any():  # it would hide the layers before it
                    weight.normal_(std=0.1)
            network.eval()
            playing = network(boards)[0]
            network.train()
            learning = network(boards)[0]
        if (learning - playing).norm() > 0.01 * playing.norm():
            raise InputError(
                f"{self.target} gives other logits in training mode, as BatchNorm and dropout do, so PPO "
                "would clip an unchanged policy: use LayerNorm, or keep such layers in eval mode"
            )


class BoardPolicy(MaskableActorCriticPolicy):
    def __init__(
        self, *arguments: Any, network: Network, optimiser: Optimiser, rate: float, game: Game = STANDARD
    ) -> None:
        super().__init__(*arguments)
        self.network = network.build(game)
        self.optimizer = optimiser.build(self.network, rate)
        self.set_rate = rate_setter(self.optimizer, rate)

    def _build(self, lr_schedule: Schedule) -> None:
        """SB3's own layers are not needed."""

    def outputs(self, obs: Any) -> tuple[Tensor, Tensor]:
        return self.network(obs.to(torch.uint8))

    # Training uses none of the rest. They keep SB3's methods working for callbacks.

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, self.predict_values(obs), distribution.log_prob(actions)

    def get_distribution(self, obs: Any, action_masks: np.ndarray | None = None) -> MaskableDistribution:
        distribution = self.action_dist.proba_distribution(self.outputs(obs)[0])
        distribution.apply_masking(action_masks)
        return distribution

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution = self.get_distribution(obs, action_masks)
        return self.predict_values(obs), distribution.log_prob(actions), distribution.entropy()

    def predict_values(self, obs: Any) -> Tensor:
        return self.outputs(obs)[1][:, None]
