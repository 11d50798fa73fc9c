"""A network as an sb3-contrib policy, whose observations are the boards themselves."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from twenty48.networks.contract import Network
from twenty48.networks.optimisers import Optimiser


class BoardPolicy(MaskableActorCriticPolicy):
    def __init__(self, *arguments: Any, model: Network, optimiser: Optimiser) -> None:
        self._model, self._optimiser = model, optimiser
        super().__init__(*arguments)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self._model.build()
        self.optimizer = self._optimiser.build(self.network, lr_schedule(1))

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
