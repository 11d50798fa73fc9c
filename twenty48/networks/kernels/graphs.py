"""CUDA graphs.

A small network's pass is hundreds of tiny kernels, and Python takes longer to launch each than the GPU takes
to run it. A graph records the launches once, and replays them all in one call. A replay runs no Python, so
users' networks and hooks, whose code may do anything, are never recorded.
"""

import gc
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.graph import get_gradient_edge

from twenty48.networks.kernels import kernels_are_on
from twenty48.networks.kernels.switch import _hooks, _modules, is_as_shipped

Tensors = dict[str, Tensor]
Pass = Callable[[Tensors], Tensors]

_latest: dict[torch.device, Any] = {}  # each new graph shares this one's memory, or memory would pile up
_recording_stream = cache(torch.cuda.Stream)


def may_replay(network: nn.Module) -> bool:
    is_ours = next(network.parameters()).is_cuda and is_as_shipped(network)
    return is_ours and kernels_are_on() and not torch.is_anomaly_enabled()


def replayed(function: Pass, network: nn.Module, trained: Iterable[Tensor] = ()) -> Pass:
    """`function`, replayed from a graph once inputs of the same shapes have come twice in a row.

    It may read the network's weights, and set the gradients of those `trained`. It may not wait for the GPU.
    Python numbers that it reads are recorded, so call `replayed` again when one may have changed.
    """
    if not may_replay(network):
        return function
    hooks, trained = _hooks(_modules(network)), list(trained)
    weights = [*network.parameters(), *trained]
    graph = recorded = previous = None

    def call(inputs: Tensors) -> Tensors:
        nonlocal graph, recorded, previous
        if any(hooks) or any(each._backward_hooks or each._post_accumulate_grad_hooks for each in trained):
            return function(inputs)
        # A graph reads fixed addresses, and an optimiser may give a weight new memory.
        layout = [each.shape for each in inputs.values()], [each.data_ptr() for each in weights]
        if layout == previous != recorded and not any(map(_is_in_a_living_pass, trained)):
            graph, recorded = _Graph(function, inputs, trained), layout
        previous = layout
        return graph.replay(inputs) if graph and layout == recorded else function(inputs)

    return call


def _is_in_a_living_pass(weight: Tensor) -> bool:
    """As when a callback keeps an output. That ties the gradient to a stream which cannot be recorded."""
    if not weight.requires_grad:
        return False
    get_gradient_edge(weight).node.metadata["seen"] = True  # the node goes at once, unless a pass holds it
    return "seen" in get_gradient_edge(weight).node.metadata


class _Graph:
    def __init__(self, function: Pass, inputs: Tensors, trained: list[Tensor]) -> None:
        self._inputs = {name: each.clone() for name, each in inputs.items()}
        self._graph, device = torch.cuda.CUDAGraph(), next(iter(inputs.values())).device
        pool = _latest[device].pool() if device in _latest else None
        # Not `torch.cuda.graph`, which first waits for the GPU and empties torch's cache.
        with torch.cuda.stream(_recording_stream(device)):
            self._graph.capture_begin(pool=pool, capture_error_mode="thread_local")
            collects = gc.isenabled()
            gc.disable()  # freeing another graph would end the recording
            try:
                self._outputs = function(self._inputs)
            finally:
                if collects:
                    gc.enable()
                self._graph.capture_end()
        _latest[device] = self._graph
        self._gradients = [(weight, weight.grad) for weight in trained]

    def replay(self, inputs: Tensors) -> Tensors:
        torch._foreach_copy_([*self._inputs.values()], [inputs[name] for name in self._inputs])
        self._graph.replay()
        for weight, gradient in self._gradients:
            weight.grad = gradient
        copies = torch._foreach_mul([*self._outputs.values()], 1)  # the next replay overwrites the outputs
        return dict(zip(self._outputs, copies, strict=True))
