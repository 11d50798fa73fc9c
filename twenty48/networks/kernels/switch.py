"""When a kernel stands in for plain torch code: only where it computes the same, and nobody is watching."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as every_module
from torch.utils._pytree import tree_map_only

from twenty48.core.errors import InputError
from twenty48.core.parts import is_shipped
from twenty48.game.settings import SHAPES, Shape
from twenty48.networks.kernels import kernels_are_on

_BOARDS_FOR_A_GPU = 1024  # for fewer, a round trip to a GPU costs more than the work
_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
_GLOBAL_HOOKS = [getattr(every_module, f"_global{kind}") for kind in _HOOKS]


def applies_to(*modules: nn.Module | None) -> bool:
    """Whether kernels are on, and these modules have float32 weights on the CPU and no hooks."""
    layers = _modules(*modules)
    weights = [weight for each in layers for weight in each._parameters.values() if weight is not None]
    plain_weights = all(weight.is_cpu and weight.dtype == torch.float32 for weight in weights)
    return _may_run() and plain_weights and not torch.is_autocast_enabled("cpu") and not any(_hooks(layers))


def blueprint(module: nn.Module) -> list[Any]:
    """The kinds and settings of a module's layers. It keeps this as `blueprint`, so that changes show."""
    return [(type(each), each.extra_repr(), "forward" in vars(each)) for each in _modules(module)[1:]]


def is_as_shipped(network: nn.Module) -> bool:
    """Not so for a subclass, or once a layer has been replaced."""
    own_code = not any(name in vars(network) for name in ("forward", "score"))
    return is_shipped(type(network)) and own_code and network.blueprint == blueprint(network)


def accelerated[Function: Callable[..., Any]](
    kernel: Callable[..., Tensor],
) -> Callable[[Function], Function]:
    """For a method of a module that has a `blueprint`. The kernel takes the same arguments."""

    def decorate(plain: Function) -> Function:
        @wraps(plain)
        def method(module: nn.Module, *inputs: Tensor) -> Tensor:
            exact = applies_to(*module._modules.values()) and module.blueprint == blueprint(module)
            return (kernel if exact else plain)(module, *inputs)

        return cast(Function, method)

    return decorate


def accelerated_feature[Function: Callable[..., Any]](
    kernel: Callable[..., Any],
) -> Callable[[Function], Function]:
    """For a function of boards that has no weights. The kernel is the game's own, on arrays.

    A GPU runs the plain function, so that nothing waits for it. MPS lacks the float64 that some need.
    """

    def decorate(plain: Function) -> Function:
        @wraps(plain)
        def function(boards: Tensor, *arguments: Any) -> Any:
            if torch.compiler.is_dynamo_compiling() and not torch.compiler.is_exporting():
                # The compiler would try to trace how the tables are made.
                return torch.compiler.disable(function)(boards, *arguments)
            if not (_may_run() and (boards.is_cpu or boards.is_mps)):
                return plain(boards, *arguments)
            found = kernel(as_array(boards), *arguments)
            return tree_map_only(np.ndarray, lambda each: torch.from_numpy(each).to(boards.device), found)

        return cast(Function, function)

    return decorate


def accelerated_play[Function: Callable[..., Any]](
    network: Any, freeze: Callable[[Any], Function], plain: Function
) -> Function:
    """`freeze(network)` or `plain`, chosen at each call, because a hook may come at any time.

    Both are functions of an array of boards, which hold until the weights change. The kernel copies a GPU's
    weights, to play its small batches.
    """
    weights = list(network.parameters())
    is_float32 = all(each.dtype == torch.float32 for each in weights)
    if not (kernels_are_on() and is_as_shipped(network) and is_float32):
        return plain
    kernel, hooks, on_cpu = freeze(network), _hooks(_modules(network)), weights[0].is_cpu

    def play(boards: np.ndarray) -> Any:
        require_shape(boards, network.shape)
        if kernels_are_on() and not any(hooks) and (on_cpu or len(boards) <= _BOARDS_FOR_A_GPU):
            return kernel(boards)
        return plain(boards)

    return cast(Function, play)


def as_array(boards: Tensor) -> np.ndarray:
    """Kernels do not check their bounds, so the shape is checked here."""
    if boards.shape[1:] not in SHAPES:
        raise ValueError(f"boards should have the shape [N, rows, columns], not {list(boards.shape)}")
    return np.ascontiguousarray(boards.numpy(force=True), np.uint8)


def require_shape(boards: Tensor | np.ndarray, shape: Shape) -> None:
    """A network's weights suit one size of board."""
    if boards.shape[1:] != shape:
        raise InputError(
            f"the network was built for boards [N, {shape[0]}, {shape[1]}], not {list(boards.shape)}: "
            "build it with the run's game"
        )


def _may_run() -> bool:
    """Torch's compiler, exporter and function transforms cannot see into a kernel."""
    return kernels_are_on() and not (
        torch.compiler.is_compiling() or torch.jit.is_tracing() or torch._C._are_functorch_transforms_active()
    )


def _modules(*roots: nn.Module | None) -> list[nn.Module]:
    """As `module.modules()`, which is too slow for every call."""
    found = [root for root in roots if root is not None]
    for each in found:
        found += [child for child in each._modules.values() if child is not None]
    return found


def _hooks(modules: list[nn.Module]) -> list[Any]:
    """The dicts in which torch keeps their hooks, now and later."""
    return _GLOBAL_HOOKS + [getattr(each, kind) for each in modules for kind in _HOOKS]
