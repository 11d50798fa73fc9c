"""A trained policy as an agent. It needs torch, but not SB3."""

from typing import Any

import numpy as np

from twenty48.config.base import checked
from twenty48.config.ppo import ModelSpec
from twenty48.evaluation.agent import Agent
from twenty48.nets.actor_critic import ActorCritic, build_network
from twenty48.nets.devices import pick_device
from twenty48.nets.weights import rebuild
from twenty48.storage import Arrays

_CHUNK = 1024  # boards at a time, which bounds the memory of a large batch


class PPOAgent(Agent):
    gives_logits = True

    def __init__(self, network: ActorCritic) -> None:
        self.network = network
        self._play = network.frozen()

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        starts = range(0, max(len(boards), 1), _CHUNK)
        return np.concatenate([self._play(boards[start : start + _CHUNK])[0] for start in starts])


def load_agent(spec: Any, arrays: Arrays, device: str = "cpu") -> PPOAgent:
    model = checked(ModelSpec, spec).model
    return PPOAgent(rebuild(lambda: build_network(model), arrays).to(pick_device(device)))
