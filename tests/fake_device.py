"""A device without a GPU. Its tensors refuse to mix with the CPU's, or to become arrays."""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

NAME = "mps"  # torch and SB3 take this name on trust

_MAY_MIX = {"copy_", "__getitem__", "__setitem__", "__set__", "_has_compatible_shallow_copy_type"}


def is_on_it(tensor):
    return getattr(tensor.untyped_storage(), "is_on_the_fake_device", False)


def placed(found, on_it=True):
    for tensor in tree_leaves(found):
        if isinstance(tensor, torch.Tensor) and not tensor.is_meta:
            tensor.untyped_storage().is_on_the_fake_device = on_it
    return found


def _device(value):
    return torch.device(value).type if isinstance(value, str | torch.device) else None


class FakeDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        tensors = [each for each in tree_leaves([args, kwargs]) if isinstance(each, torch.Tensor)]
        on_it = [is_on_it(tensor) for tensor in tensors if not tensor.is_meta]
        if name == "__get__" and any(on_it):
            told = {"device": torch.device(NAME), "is_cpu": False, "is_mps": True}
            if (attribute := function.__self__.__name__) in told:
                return told[attribute]
        if name in ("numpy", "__array__") and any(on_it) and not kwargs.get("force"):
            raise TypeError("a tensor on the device cannot become an array")
        target = _device(kwargs.get("device")) or ("cpu" if name == "cpu" else None)
        if name == "to":
            target = target or next(filter(None, map(_device, args[1:])), None)
            args = [args[0], *("cpu" if _device(each) else each for each in args[1:])]
        if target in (NAME, "cpu"):
            found = function(*args, **kwargs | ({"device": "cpu"} if "device" in kwargs else {}))
            moved = any(found is tensor and is_on_it(tensor) != (target == NAME) for tensor in tensors)
            return placed(found.clone() if moved or not tensors else found, target == NAME)
        if any(on_it) and name not in _MAY_MIX and any(not is_on_it(each) and each.ndim for each in tensors):
            raise RuntimeError(f"{name} got tensors on the device and on the CPU")
        found = function(*args, **kwargs)
        return placed(found) if on_it and on_it[0] else found
