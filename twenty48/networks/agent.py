"""A network as an agent, which plays its likeliest move."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from twenty48.core.settings import Settings, checked
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.loading import save_model
from twenty48.game.settings import STANDARD, Game
from twenty48.networks.contract import Network, Traceable, logits_player, traceable
from twenty48.networks.devices import pick_device
from twenty48.networks.weights import module_arrays, rebuild
from twenty48.storage.files import Arrays


class NetworkSpec(Settings):
    network: Network
    game: Game = STANDARD


class NetworkAgent(Agent):
    gives_logits = True

    def __init__(self, network: nn.Module, game: Game = STANDARD) -> None:
        self.network, self.game = network, game
        self._logits = logits_player(network)

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        return self._logits(boards)

    def traceable(self) -> Traceable:
        return traceable(self.network.eval())


def save_network(folder: Path, part: Network, network: nn.Module, game: Game = STANDARD) -> None:
    """Write the module that `part` has built for this game as a run's model."""
    spec = NetworkSpec(network=part, game=game)
    save_model(folder, f"{__name__}.load_agent", spec, module_arrays(network))


def load_agent(spec: Any, arrays: Arrays, device: str = "cpu") -> NetworkAgent:
    stored = checked(NetworkSpec, spec)
    return NetworkAgent(rebuild(stored.network, arrays, stored.game).to(pick_device(device)), stored.game)
