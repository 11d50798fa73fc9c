"""Torch modules and optimisers to and from plain arrays, so that nothing is ever pickled."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from twenty48.errors import InputError
from twenty48.storage import Arrays

Module = TypeVar("Module", bound=nn.Module)


def module_arrays(module: nn.Module, prefix: str = "") -> Arrays:
    """A copy of the weights."""
    return {prefix + name: _copy(tensor) for name, tensor in module.state_dict().items()}


def load_module(module: nn.Module, arrays: Arrays, prefix: str = "") -> None:
    module.load_state_dict(_tensors(arrays, prefix))


def rebuild(build: Callable[[], Module], arrays: Arrays) -> Module:
    """The module that `build` makes, with these weights. A file cannot ask for more memory than it fills."""
    with torch.device("meta"):
        expected = {name: tuple(tensor.shape) for name, tensor in build().state_dict().items()}
    found = {name: array.shape for name, array in arrays.items()}
    if misfits := expected.items() ^ found.items():
        raise InputError(
            f"the weights do not fit the network that model.json describes, at {min(misfits)[0]}"
        )
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError("the weights are not all finite")
    with torch.random.fork_rng(devices=[]):
        module = build()
    load_module(module, arrays)
    return module.eval()


def optimiser_arrays(optimiser: torch.optim.Optimizer, prefix: str) -> Arrays:
    """A copy of the optimiser's moments and step counts."""
    state = optimiser.state_dict()["state"]
    return {
        f"{prefix}{index}.{name}": _copy(value) for index in state for name, value in state[index].items()
    }


def load_optimiser(optimiser: torch.optim.Optimizer, arrays: Arrays, prefix: str) -> None:
    state: dict[int, dict[str, torch.Tensor]] = {}
    for key, tensor in _tensors(arrays, prefix).items():
        index, name = key.split(".")
        state.setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict({"state": state, "param_groups": optimiser.state_dict()["param_groups"]})


def _copy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy()


def _tensors(arrays: Arrays, prefix: str) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(prefix): torch.tensor(a) for name, a in arrays.items() if name.startswith(prefix)
    }
