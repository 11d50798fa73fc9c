"""A network's forward and backward pass on a minibatch, from arrays to arrays."""

from collections.abc import Callable
from functools import cache
from typing import Self, TypeVar

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from twenty48.game.jit import get_threads, parallel
from twenty48.networks.contract import as_input

Result = TypeVar("Result")

_WORK_FOR_A_THREAD = 50_000_000  # parameters times boards. With less, threads wait for Python's lock
_FEWEST_BOARDS = 128

_libraries = cache(ThreadpoolController)


class Passes:
    """On a CPU, a network with `splits_batches = True` gets a part of each batch on each thread.

    That keeps cores far busier than sharing out each operation does.
    """

    def __init__(self, network: nn.Module, batch_size: int) -> None:
        self._network = network
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._threads = torch.get_num_threads()
        self._splits = getattr(network, "splits_batches", False) and self._weights[0].is_cpu
        work = batch_size * sum(weight.numel() for weight in self._weights)
        parts = min(get_threads(), batch_size // _FEWEST_BOARDS, work // _WORK_FOR_A_THREAD)
        self._parts = max(1, parts) if self._splits else 1

    def __enter__(self) -> Self:
        if self._splits:
            torch.set_num_threads(1)
        self._blas = _libraries().limit(limits=1 if self._splits else None, user_api="blas")
        return self

    def __exit__(self, *_: object) -> None:
        self._blas.restore_original_limits()
        torch.set_num_threads(self._threads)

    def forward(self, boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logits and the values."""
        size = -(-len(boards) // self._parts)
        self._rows = [slice(start, start + size) for start in range(0, len(boards), size)]
        self._outputs = self._each(lambda i: self._network(as_input(boards[self._rows[i]], self._network)))
        logits, values = (
            np.concatenate([each[i].numpy(force=True) for each in self._outputs]) for i in (0, 1)
        )
        return logits, values

    def backward(self, *upstream: np.ndarray, again: bool = False) -> list[Tensor]:
        """Set each weight's `grad`, from the gradients by the logits and by the values, and return those."""

        def gradients(part: int) -> tuple[Tensor | None, ...]:
            used = [
                (out, by) for out, by in zip(self._outputs[part], upstream, strict=True) if out.requires_grad
            ]
            slopes = [torch.from_numpy(by[self._rows[part]]).to(out.device) for out, by in used]
            outputs = [out for out, _ in used]
            return torch.autograd.grad(outputs, self._weights, slopes, retain_graph=again, allow_unused=True)

        for weight, (first, *others) in zip(
            self._weights, zip(*self._each(gradients), strict=True), strict=True
        ):
            # A copy, because autograd may give two weights one tensor, or give it another layout.
            weight.grad = first if first is None else torch.empty_like(weight).copy_(first)
            for other in others if first is not None else ():
                weight.grad += other
        return [weight.grad for weight in self._weights if weight.grad is not None]

    def _each(self, work: Callable[[int], Result]) -> list[Result]:
        found: dict[int, Result] = {}

        def run(start: int, stop: int) -> None:
            found.update({part: work(part) for part in range(start, stop)})

        parallel(run, len(self._rows), grain=1)
        return [found[part] for part in sorted(found)]
