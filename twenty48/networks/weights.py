"""Torch modules to and from plain arrays, so that nothing is ever pickled."""

import numpy as np
import torch
from torch import nn

from twenty48.core.errors import InputError
from twenty48.game.settings import STANDARD, Game
from twenty48.networks.contract import Network
from twenty48.storage.files import Arrays


def module_arrays(module: nn.Module) -> Arrays:
    """NumPy has no bfloat16. Those weights are kept as float32, which holds them exactly."""
    return {
        name: (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
        for name, tensor in module.state_dict().items()
    }


def load_module(module: nn.Module, arrays: Arrays) -> None:
    _require_fit({name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}, arrays)
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def rebuild(part: Network, arrays: Arrays, game: Game = STANDARD) -> nn.Module:
    """The network with these weights, whose shapes are compared before any memory is taken."""
    _require_fit(part.shapes(game), arrays)
    with torch.random.fork_rng(devices=[]):
        network = part.build(game)
    load_module(network, arrays)
    return network.eval()


def _require_fit(shapes: dict[str, tuple[int, ...]], arrays: Arrays) -> None:
    if misfits := shapes.items() ^ {name: array.shape for name, array in arrays.items()}.items():
        raise InputError(
            f"the weights do not fit the network that model.json describes, at {min(misfits)[0]}"
        )
    if any(np.isnan(array).any() for array in arrays.values()):  # an attention mask may be infinite
        raise InputError("the weights are not all numbers")
