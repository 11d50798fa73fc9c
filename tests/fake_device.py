"""A device without a GPU. Its tensors refuse to mix with the CPU's, or to become arrays."""

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

NAME = "mps"  # torch and SB3 take this name on trust

_INDEXING = {"copy_", "__getitem__", "__setitem__"}
_MAY_MIX = {*_INDEXING, "__set__", "_has_compatible_shallow_copy_type"}
_WAITING = {"cpu", "numpy", "item", "tolist", "nonzero", "__bool__", "__int__", "__float__", "__index__"}


def is_on_it(tensor):
    return getattr(tensor.untyped_storage(), "is_on_the_fake_device", False)


def placed(found, on_it=True):
    for tensor in tree_leaves(found):
        if isinstance(tensor, torch.Tensor) and not tensor.is_meta:
            tensor.untyped_storage().is_on_the_fake_device = on_it
    return found


def _device(value):
    return torch.device(value).type if isinstance(value, str | torch.device) else None


def _is_masking(name, tensors):
    """The size of the result depends on the mask."""
    return name == "__getitem__" and any(each.dtype == torch.bool for each in tensors[1:])


def _has_no_table(args):
    index = args[1] if isinstance(args[1], tuple) else [args[1]]
    return not any(isinstance(each, list | np.ndarray) for each in index)


class FakeDevice(TorchFunctionMode):
    """Counts `uploads`, and `waits`: the calls that need a result from the device before they can return."""

    uploads = waits = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        tensors = [each for each in tree_leaves([args, kwargs]) if isinstance(each, torch.Tensor)]
        on_it = [is_on_it(tensor) for tensor in tensors if not tensor.is_meta]
        if name == "__get__" and any(on_it):
            told = {"device": torch.device(NAME), "is_cpu": False}
            if (attribute := function.__self__.__name__) in told:
                return told[attribute]
        if name in ("numpy", "__array__") and any(on_it) and not kwargs.get("force"):
            raise TypeError("a tensor on the device cannot become an array")
        if on_it[:1] == [True] and (name in _WAITING or _is_masking(name, tensors)):
            self.waits += 1
        if on_it[:1] == [True] and name in _INDEXING and not (all(on_it) and _has_no_table(args)):
            self.uploads += 1
        target = _device(kwargs.get("device")) or ("cpu" if name == "cpu" else None)
        if name == "to":
            target = target or next(filter(None, map(_device, args[1:])), None)
            args = [args[0], *("cpu" if _device(each) else each for each in args[1:])]
        if target in (NAME, "cpu"):
            found = function(*args, **kwargs | ({"device": "cpu"} if "device" in kwargs else {}))
            moved = any(found is tensor and is_on_it(tensor) != (target == NAME) for tensor in tensors)
            self.uploads += target == NAME and (moved or (name in ("tensor", "as_tensor") and not any(on_it)))
            return placed(found.clone() if moved or not tensors else found, target == NAME)
        if any(on_it) and name not in _MAY_MIX and any(not is_on_it(each) and each.ndim for each in tensors):
            raise RuntimeError(f"{name} got tensors on the device and on the CPU")
        found = function(*args, **kwargs)
        return placed(found) if on_it and on_it[0] else found
