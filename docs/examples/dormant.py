"""A callback that logs the share of dormant units in ReLU layers, which it reads by hooks."""

from functools import partial

import torch
from stable_baselines3.common.callbacks import BaseCallback


class DormantUnits(BaseCallback):
    def __init__(self, layers: list[str], threshold: float):
        super().__init__()
        self.layers, self.threshold = layers, threshold

    def _on_step(self):
        return True

    @torch.no_grad()
    def _on_rollout_end(self):
        network = self.model.policy.network
        boards = torch.as_tensor(self.model.rollout_buffer.observations, device=self.model.device)
        for name in self.layers:
            with network.get_submodule(name).register_forward_hook(partial(self.count, name)):
                network(boards.flatten(0, 1)[::16])

    def count(self, name, layer, inputs, outputs):
        activity = outputs.relu().transpose(0, 1).flatten(1).mean(dim=1)
        self.logger.record(f"dormant/{name}", (activity <= self.threshold * activity.mean()).float().mean())
