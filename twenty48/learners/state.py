"""A learner's attributes as arrays and JSON, so that no checkpoint is a pickle."""

import json
from typing import Any, NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.parts import described
from twenty48.storage.files import Arrays


class State(NamedTuple):
    arrays: Arrays
    facts: dict[str, Any]  # what JSON can hold


def capture(value: Any, name: str, state: State) -> None:
    """Add a copy of the value to the state.

    It may be an optimiser, anything else with a `state_dict`, a tensor, an array, a NumPy generator, what
    JSON can hold, or a dict of these whose keys stay the same.
    """
    if hasattr(value, "param_groups"):
        value = _optimiser_entries(value)
    elif hasattr(value, "state_dict"):
        value = value.state_dict()
    elif isinstance(value, np.random.Generator):
        value = value.bit_generator.state
    elif isinstance(value, np.generic):
        value = value.item()
    if hasattr(value, "detach"):
        state.arrays[name] = value.numpy(force=True).copy()
    elif isinstance(value, np.ndarray):
        state.arrays[name] = value.copy()
    elif isinstance(value, dict) and value:
        for key, each in value.items():
            capture(each, f"{name}.{key}", state)
    else:
        try:
            state.facts[name] = json.loads(json.dumps(value, default=np.generic.item))
        except TypeError:
            raise InputError(
                f"{name} should hold arrays, tensors, a state_dict or JSON, but is {described(value)}"
            ) from None


def restored(value: Any, name: str, state: State) -> Any:
    """The value as it was captured. What can be changed in place is, because other objects may hold it."""
    if hasattr(value, "param_groups"):
        _load_optimiser(value, _below(name, state))
    elif hasattr(value, "state_dict"):
        value.load_state_dict(restored(value.state_dict(), name, state))
    elif isinstance(value, np.random.Generator):
        value.bit_generator.state = restored(value.bit_generator.state, name, state)
    elif name in state.arrays:
        return _filled(value, state.arrays[name])
    elif name in state.facts:
        return state.facts[name]
    elif isinstance(value, dict):
        keys = {str(key): key for key in value} or {key: key for key in _below(name, state)}
        value.update({key: restored(value.get(key), f"{name}.{text}", state) for text, key in keys.items()})
    else:
        raise InputError(f"the checkpoint holds no {name}")
    return value


def _filled(value: Any, array: np.ndarray) -> Any:
    if hasattr(value, "detach"):
        loaded = value.new_tensor(array)
        if value.shape != loaded.shape:
            return loaded
        value.detach().copy_(loaded)
        return value
    if isinstance(value, np.ndarray) and value.shape == array.shape:
        value[...] = array
        return value
    return array.copy()


def _below(name: str, state: State) -> dict[str, Any]:
    entries = (state.arrays | state.facts).items()
    return {key.removeprefix(f"{name}."): each for key, each in entries if key.startswith(f"{name}.")}


def _optimiser_entries(optimiser: Any) -> dict[str, Any]:
    """Each parameter's state under its number. Some optimisers also keep counts in their groups."""
    saved = optimiser.state_dict()
    entries = {
        f"{index}.{key}": each for index, state in saved["state"].items() for key, each in state.items()
    }
    for index, group in enumerate(saved["param_groups"]):
        entries |= {f"group{index}.{key}": each for key, each in group.items() if type(each) in (int, float)}
    return entries


def _load_optimiser(optimiser: Any, entries: dict[str, Any]) -> None:
    import torch

    states: dict[int, dict[str, Any]] = {}
    groups = optimiser.state_dict()["param_groups"]
    for name, each in entries.items():
        owner, _, key = name.partition(".")
        index = int(owner.removeprefix("group"))
        place = groups[index] if owner.startswith("group") else states.setdefault(index, {})
        place[key] = torch.tensor(each) if isinstance(each, np.ndarray) else each
    optimiser.load_state_dict({"state": states, "param_groups": groups})
