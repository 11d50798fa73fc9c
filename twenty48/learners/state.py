"""A learner's attributes as arrays and JSON, so that no checkpoint is a pickle.

In the JSON, a list or a plain value stands for itself, and anything else is `{its kind: its content}`.
"""

from collections import Counter, OrderedDict, deque
from collections.abc import Mapping
from copy import deepcopy
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.parts import described
from twenty48.storage.files import Arrays

_DICTS = {"Counter": Counter, "OrderedDict": OrderedDict}
_MADE_TOO_LATE = "{} must be made in __init__, so that a checkpoint can be loaded into it"


class State(NamedTuple):
    arrays: Arrays
    facts: dict[str, Any]  # what JSON can hold


def capture(values: Mapping[str, Any]) -> State:
    """A copy of the named values. An object that they hold twice is restored as one object.

    Each may be anything with a `state_dict`, a tensor, an array, a NumPy generator, a number or a string, or
    a dict, list, tuple, set or deque of these.
    """
    arrays = {name: _as_array(value) for name, value in values.items()}
    for first, second in combinations([name for name in arrays if isinstance(arrays[name], np.ndarray)], 2):
        if values[first] is not values[second] and np.shares_memory(arrays[first], arrays[second]):
            raise InputError(
                f"{first} and {second} are views of one array: checkpoint one, or copy the other"
            )
    encoder = _Encoder({})
    return State(encoder.arrays, {name: encoder.tree(value, name) for name, value in values.items()})


def restored(values: Mapping[str, Any], state: State) -> dict[str, Any]:
    """The values as they were captured. What can be changed in place is, because others may hold it."""
    if missing := values.keys() - state.facts.keys():
        raise InputError(f"the checkpoint holds no {min(missing)}")
    decoder = _Decoder(state.arrays)
    return {name: decoder.value(state.facts[name], value, name) for name, value in values.items()}


def is_same(first: State, second: State) -> bool:
    if first.facts != second.facts:
        return False
    return all(np.array_equal(array, second.arrays[name]) for name, array in first.arrays.items())


class _Encoder:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._names: dict[int, str] = {}  # of the objects met so far, by their ids

    def tree(self, value: Any, name: str) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return self._array("scalar", value, name)
        if isinstance(value, int | float | str | None):
            return value
        if type(value) is tuple:
            return {"tuple": self._items(value, name)}
        if id(value) in self._names:
            return {"same": self._names[id(value)]}
        self._names[id(value)] = name
        # These two give temporary objects, whose ids mean nothing here, so each gets an encoder of its own.
        if hasattr(value, "state_dict"):
            return {"stateful": _Encoder(self.arrays).tree(dict(value.state_dict()), name)}
        if isinstance(value, np.random.Generator):
            return {"generator": _Encoder(self.arrays).tree(value.bit_generator.state, name)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._array("array", value, name)
        if hasattr(value, "detach") and not value.is_complex():
            return self._array("bfloat16" if str(value.dtype) == "torch.bfloat16" else "tensor", value, name)
        if isinstance(value, dict):
            items = [[self.tree(key, name), self.tree(each, f"{name}.{key}")] for key, each in value.items()]
            return {"dict": items} if type(value) is dict else {"mapping": [type(value).__name__, items]}
        if isinstance(value, list):
            return self._items(value, name)
        if type(value) is set:
            return {"set": self._items(value, name)}
        if type(value) is deque:
            return {"deque": self._items(value, name), "maxlen": value.maxlen}
        raise InputError(
            f"{name} should hold numbers, arrays, tensors, a state_dict "
            f"or plain collections, but is {described(value)}"
        )

    def _items(self, values: Any, name: str) -> list[Any]:
        return [self.tree(each, f"{name}.{i}") for i, each in enumerate(values)]

    def _array(self, kind: str, value: Any, name: str) -> dict[str, str]:
        key = name if name not in self.arrays else f"{name}#{len(self.arrays)}"
        self.arrays[key] = np.array(_as_array(value))
        return {kind: key}


class _Decoder:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._values: dict[str, Any] = {}  # those restored so far, by their names
        self._filled: set[int] = set()  # their ids

    def value(self, tree: Any, current: Any, name: str) -> Any:
        if not isinstance(tree, dict | list):
            return tree
        if id(current) in self._filled:  # two names began as one object, and may have parted since
            current = None
        self._values[name] = value = self._decoded(tree, current, name)
        self._filled.add(id(value))
        return value

    def _decoded(self, tree: Any, current: Any, name: str) -> Any:
        match tree:
            case {"same": first}:
                return self._values[first]
            case {"stateful": content}:
                if not hasattr(current, "load_state_dict"):
                    raise InputError(_MADE_TOO_LATE.format(f"{name}, which has a state_dict,"))
                fresh = dict(current.state_dict())
                current.load_state_dict(fresh | _Decoder(self._arrays).value(content, deepcopy(fresh), name))
                return current
            case {"generator": content}:
                current = current or np.random.default_rng()
                current.bit_generator.state = _Decoder(self._arrays).value(content, None, name)
                return current
            case {"dict": items}:
                return _refilled(current, self._entries(items, current, name))
            case {"mapping": [kind, items]} if type(current).__name__ == kind:
                return _refilled(current, self._entries(items, current, name))
            case {"mapping": [kind, items]}:
                if kind not in _DICTS:
                    raise InputError(_MADE_TOO_LATE.format(f"{name}, a {kind},"))
                return _DICTS[kind](self._entries(items, None, name))
            case {"tuple": items}:
                return tuple(self._items(items, current, name))
            case {"set": items}:
                return _refilled(current, set(self._items(items, None, name)))
            case {"deque": items}:
                maxlen = tree.get("maxlen", getattr(current, "maxlen", None))
                return _refilled(current, deque(self._items(items, None, name), maxlen))
            case list():
                return _refilled(current, self._items(tree, current, name))
            case {"scalar": key}:
                return self._arrays[key][()]
            case {"array": key}:
                return _filled_array(current, self._arrays[key])
        ((kind, key),) = tree.items()
        return _filled_tensor(current, self._arrays[key], kind)

    def _items(self, trees: list[Any], current: Any, name: str) -> list[Any]:
        if not (isinstance(current, list | tuple) and len(current) == len(trees)):
            current = [None] * len(trees)
        return [self.value(tree, current[i], f"{name}.{i}") for i, tree in enumerate(trees)]

    def _entries(self, items: list[Any], current: Any, name: str) -> dict[Any, Any]:
        before = current if isinstance(current, dict) else {}
        trees = {self.value(key, None, f"{name}'s key"): tree for key, tree in items}
        return {key: self.value(tree, before.get(key), f"{name}.{key}") for key, tree in trees.items()}


def _as_array(value: Any) -> Any:
    """A tensor in NumPy, which has no bfloat16. Anything else as it is."""
    if not hasattr(value, "detach"):
        return value
    return (value.float() if str(value.dtype) == "torch.bfloat16" else value).numpy(force=True)


def _refilled(current: Any, new: Any) -> Any:
    """The collection `current` with the content of `new`, or `new` itself if it is of another kind."""
    if not isinstance(current, type(new)) or getattr(current, "maxlen", 0) != getattr(new, "maxlen", 0):
        return new
    current.clear()
    (current.update if isinstance(new, dict | set) else current.extend)(new)
    return current


def _filled_array(current: Any, array: np.ndarray) -> np.ndarray:
    if not isinstance(current, np.ndarray) or (current.shape, current.dtype) != (array.shape, array.dtype):
        return array.copy()
    current[...] = array
    return current


def _filled_tensor(current: Any, array: np.ndarray, kind: str) -> Any:
    import torch

    loaded = torch.tensor(array, dtype=torch.bfloat16 if kind == "bfloat16" else None)
    if not isinstance(current, torch.Tensor):
        return loaded
    current.data = loaded.to(current.device)
    return current
