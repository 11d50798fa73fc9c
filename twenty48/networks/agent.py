"""A network as an agent, which plays its likeliest move."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from twenty48.core.settings import Settings, checked
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.loading import save_model
from twenty48.networks.contract import Network, Traceable, logits_player, traceable
from twenty48.networks.devices import pick_device
from twenty48.networks.weights import module_arrays, rebuild
from twenty48.storage.files import Arrays


class NetworkSpec(Settings):
    network: Network


class NetworkAgent(Agent):
    gives_logits = True

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self._logits = logits_player(network)

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        return self._logits(boards)

    def traceable(self) -> Traceable:
        return traceable(self.network.eval())


def save_network(folder: Path, part: Network, network: nn.Module) -> None:
    """Write the module that `part` has built as a run's model."""
    save_model(folder, f"{__name__}.load_agent", NetworkSpec(network=part), module_arrays(network))


def load_agent(spec: Any, arrays: Arrays, device: str = "cpu") -> NetworkAgent:
    return NetworkAgent(rebuild(checked(NetworkSpec, spec).network, arrays).to(pick_device(device)))
