"""A learner's attributes as arrays and JSON, so that no checkpoint is a pickle.

In the JSON, a list or a plain value stands for itself, and anything else is `{its kind: its content}`.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.parts import described
from twenty48.storage.files import Arrays

_COLLECTIONS = {"tuple": tuple, "set": set, "deque": deque}


class State(NamedTuple):
    arrays: Arrays
    facts: dict[str, Any]  # what JSON can hold


def capture(value: Any, name: str, state: State) -> None:
    """Add a copy of the value to the state.

    It may be anything with a `state_dict`, a tensor, an array, a NumPy generator, a number or a string, or a
    dict, list, tuple, set or deque of these.
    """
    state.facts[name] = _encoded(value, name, state.arrays)


def restored(value: Any, name: str, state: State) -> Any:
    """The value as it was captured. What can be changed in place is, because other objects may hold it."""
    if name not in state.facts:
        raise InputError(f"the checkpoint holds no {name}")
    return _decoded(state.facts[name], value, state.arrays)


def _encoded(value: Any, name: str, arrays: Arrays) -> Any:
    if hasattr(value, "state_dict"):
        return {"stateful": _encoded(value.state_dict(), name, arrays)}
    if isinstance(value, np.random.Generator):
        return {"generator": _encoded(value.bit_generator.state, name, arrays)}
    if isinstance(value, np.ndarray | np.generic) or hasattr(value, "detach"):
        kind = (
            "array"
            if isinstance(value, np.ndarray)
            else "scalar"
            if isinstance(value, np.generic)
            else "tensor"
        )
        if kind == "tensor" and str(value.dtype) == "torch.bfloat16":  # NumPy has no such type
            kind, value = "bfloat16", value.float()
        array = np.array(value.numpy(force=True) if hasattr(value, "detach") else value)
        if array.dtype.kind in "biuf":
            key = name if name not in arrays else f"{name}#{len(arrays)}"
            arrays[key] = array
            return {kind: key}
    elif isinstance(value, dict):
        return {
            "dict": [
                [_encoded(k, name, arrays), _encoded(v, f"{name}.{k}", arrays)] for k, v in value.items()
            ]
        }
    elif isinstance(value, list) or type(value) in _COLLECTIONS.values():
        items = [_encoded(each, f"{name}.{i}", arrays) for i, each in enumerate(value)]
        return items if isinstance(value, list) else {type(value).__name__: items}
    elif isinstance(value, int | float | str | None):
        return value
    raise InputError(
        f"{name} should hold numbers, arrays, tensors, a state_dict "
        f"or plain collections, but is {described(value)}"
    )


def _decoded(tree: Any, current: Any, arrays: Arrays) -> Any:
    if isinstance(tree, list):
        return _refilled(current if isinstance(current, list) else [], tree, arrays)
    if not isinstance(tree, dict):
        return tree
    ((kind, content),) = tree.items()
    if kind == "stateful":
        if not hasattr(current, "load_state_dict"):
            raise InputError(
                "what has a state_dict must be made in __init__, so that a checkpoint can be loaded into it"
            )
        current.load_state_dict(current.state_dict() | _decoded(content, None, arrays))
        return current
    if kind == "generator":
        current = current or np.random.default_rng()
        current.bit_generator.state = _decoded(content, None, arrays)
        return current
    if kind == "dict":
        current = current if isinstance(current, dict) else {}
        items = {
            (key := _decoded(k, None, arrays)): _decoded(v, current.get(key), arrays) for k, v in content
        }
        current.clear()
        current.update(items)
        return current
    if kind == "tuple":
        return tuple(_refilled(list(current) if isinstance(current, tuple) else [], content, arrays))
    if kind in _COLLECTIONS:
        return _refilled(
            current if type(current) is _COLLECTIONS[kind] else _COLLECTIONS[kind](), content, arrays
        )
    return _filled(kind, current, arrays[content])


def _refilled(collection: Any, trees: list[Any], arrays: Arrays) -> Any:
    before = (
        [*collection]
        if isinstance(collection, list) and len(collection) == len(trees)
        else [None] * len(trees)
    )
    items = [_decoded(tree, each, arrays) for tree, each in zip(trees, before, strict=True)]
    collection.clear()
    (collection.update if isinstance(collection, set) else collection.extend)(items)
    return collection


def _filled(kind: str, current: Any, array: np.ndarray) -> Any:
    if kind == "scalar":
        return array[()]
    if kind == "array":
        if not (
            isinstance(current, np.ndarray) and (current.shape, current.dtype) == (array.shape, array.dtype)
        ):
            return array.copy()
        current[...] = array
        return current
    import torch

    loaded = torch.tensor(array, dtype=torch.bfloat16 if kind == "bfloat16" else None)
    if not isinstance(current, torch.Tensor):
        return loaded
    current.data = loaded.to(current.device)
    return current
