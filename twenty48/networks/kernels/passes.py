"""A network's forward and backward pass, with a part of the batch on each thread.

That keeps a CPU's cores far busier than sharing out each operation does.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_structure, tree_unflatten

from twenty48.game.jit import get_threads, parallel
from twenty48.networks.kernels.switch import applies_to

_WORK_FOR_A_THREAD = 50_000_000  # parameters times boards. With less, threads wait for Python's lock
_FEWEST_BOARDS = 128

_libraries = cache(ThreadpoolController)


@contextmanager
def threaded(network: nn.Module, batch_size: int) -> Iterator[Callable[[Tensor], Any]]:
    """Gives what to call in place of the network: the network itself, unless it has `splits_batches`."""
    if not (getattr(network, "splits_batches", False) and applies_to(network)):
        yield network
        return
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    work = batch_size * sum(weight.numel() for weight in weights)
    parts = min(get_threads(), batch_size // _FEWEST_BOARDS, work // _WORK_FOR_A_THREAD)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield network if parts < 2 else partial(_in_parts, network, weights, parts)
    finally:
        torch.set_num_threads(threads)


def _in_parts(network: nn.Module, weights: list[nn.Parameter], count: int, boards: Tensor) -> Any:
    parts = boards.chunk(count)
    outputs = _on_threads(lambda i: network(parts[i]), len(parts))
    joined = _Joined.apply([tree_leaves(each) for each in outputs], *weights)
    return tree_unflatten(joined, tree_structure(outputs[0]))


class _Joined(torch.autograd.Function):
    """Puts the parts' outputs together, and goes back through each part on its own thread."""

    @staticmethod
    def forward(context: Any, outputs: list[list[Tensor]], *weights: Tensor) -> Any:
        context.weights, context.outputs = weights, outputs
        return tuple(map(torch.cat, zip(*context.outputs, strict=True)))

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> Any:
        sizes = [len(outputs[0]) for outputs in context.outputs]
        slopes = [each.split(sizes) for each in upstream]

        def gradients(part: int) -> tuple[Tensor | None, ...]:
            pairs = zip(context.outputs[part], slopes, strict=True)
            outputs, own = zip(*((out, by[part]) for out, by in pairs if out.requires_grad), strict=True)
            return torch.autograd.grad(outputs, context.weights, own, retain_graph=True, allow_unused=True)

        return None, *map(_total, zip(*_on_threads(gradients, len(sizes)), strict=True))


def _total(gradients: tuple[Tensor | None, ...]) -> Tensor | None:
    found = [each for each in gradients if each is not None]
    return sum(found[1:], found[0]) if found else None


def _on_threads[Result](work: Callable[[int], Result], count: int) -> list[Result]:
    found: dict[int, Result] = {}
    parallel(lambda start, stop: found.update({i: work(i) for i in range(start, stop)}), count, grain=1)
    return [found[i] for i in range(count)]
