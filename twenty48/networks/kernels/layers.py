"""Linear layers and their activations, on arrays.

For training, each gives its outputs and a function that takes their gradient, which it may overwrite, back
to the gradients by its arguments. For play, `frozen_mlp` prepares the weights once.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twenty48.core.errors import InputError
from twenty48.game.jit import hot_kernel, inline, kernel
from twenty48.networks.contract import OnArrays
from twenty48.networks.kernels.products import STRIP, density, multiply, product, strips_of, tiled

NO_ACTIVATION, RELU, TANH = range(3)

_SATURATED = np.float32(9)  # beyond it, tanh rounds to 1 in float32

Pass = tuple[np.ndarray, Callable[[np.ndarray], list[np.ndarray]]]


class Autograd(torch.autograd.Function):
    """A function from arrays to a `Pass`, as one step of torch's autograd."""

    @staticmethod
    def forward(context: Any, function: Callable[..., Pass], *tensors: Tensor) -> Tensor:
        outputs, context.back = function(*(each.detach().numpy() for each in tensors))
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise InputError("the networks' kernels have no second derivatives: set kernels=false")
        return None, *map(torch.from_numpy, context.back(upstream[0].numpy().copy()))


def weights_of(layers: Iterable[Any]) -> list[Tensor]:
    """Each one's weight and bias, without the walk over modules that `parameters()` takes."""
    return [each for layer in layers for each in (layer.weight, layer.bias)]


def arrays_of(layers: Iterable[Any]) -> list[tuple[np.ndarray, np.ndarray]]:
    return [(layer.weight.numpy(force=True), layer.bias.numpy(force=True)) for layer in layers]


def head(layers: nn.Sequential, inputs: Tensor) -> Tensor:
    """`Head.forward`."""
    if inputs.ndim != 2:
        return head(layers, inputs.reshape(-1, inputs.shape[-1])).view(*inputs.shape[:-1], -1)
    return Autograd.apply(partial(mlp, TANH), inputs, *weights_of([*layers][::2]))


def mlp(
    activation: int, inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, *later: np.ndarray
) -> Pass:
    """Linear layers with the activation between them."""
    if not later:
        return linear(NO_ACTIVATION, inputs, weight, bias)
    hidden, back_through_first = linear(activation, inputs, weight, bias)
    outputs, back_through_later = mlp(activation, hidden, *later)

    def back(gradient: np.ndarray) -> list[np.ndarray]:
        of_hidden, *of_later = back_through_later(gradient)
        return back_through_first(of_hidden) + of_later

    return outputs, back


def linear(activation: int, inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> Pass:
    outputs = product(inputs, weight.T)
    activate(activation, outputs, bias)

    def back(gradient: np.ndarray) -> list[np.ndarray]:
        back_through(activation, gradient, outputs)
        of_bias = np.ones(len(gradient), np.float32) @ gradient  # several times as quick as a sum
        is_sparser = density(inputs) < density(gradient)
        of_weight = product(inputs.T, gradient).T if is_sparser else product(gradient.T, inputs)
        return [product(gradient, weight), of_weight, of_bias]

    return outputs, back


def frozen_mlp(
    activation: int, layers: Iterable[Sequence[np.ndarray]], last: int = NO_ACTIVATION
) -> OnArrays:
    """`mlp` of copies of these weights and biases. No row's result depends on the other rows."""
    weights, biases = zip(*layers, strict=True)
    strips = _on_cache_lines(np.concatenate([tiled(weight.T).ravel() for weight in weights]))
    return partial(
        _frozen_mlp, activation, last, strips, np.concatenate(biases), np.array([*map(len, biases)])
    )


def _on_cache_lines(values: np.ndarray) -> np.ndarray:
    """A copy that starts at a multiple of 64 bytes, so that a strip's row lies in 4 lines and not in 5."""
    room = np.empty(len(values) + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: len(values)]
    copy[:] = values
    return copy


@kernel
def _frozen_mlp(
    activation: int, last: int, strips: np.ndarray, biases: np.ndarray, widths: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """The layers' `tiled` matrices lie one after the other, as do their biases. One call serves them all."""
    for layer, width in enumerate(widths):
        shape = (-(-width // STRIP), values.shape[1], STRIP)
        size, outputs = shape[0] * shape[1] * STRIP, np.empty((len(values), width), np.float32)
        multiply(0, len(values), strips_of(values), strips[:size].reshape(shape), outputs)
        activate(last if layer == len(widths) - 1 else activation, outputs, biases[:width])
        values, strips, biases = outputs, strips[size:], biases[width:]
    return values


@hot_kernel
def activate(activation: int, values: np.ndarray, bias: np.ndarray) -> None:
    """Add the bias and apply the activation, in place."""
    for i in range(len(values)):
        if activation == TANH:
            for j in range(len(bias)):
                values[i, j] = _tanh(values[i, j] + bias[j])
        else:
            for j in range(len(bias)):
                value = values[i, j] + bias[j]
                values[i, j] = np.float32(0) if (activation == RELU) & (value < 0) else value


@hot_kernel
def back_through(activation: int, gradient: np.ndarray, outputs: np.ndarray) -> None:
    """Multiply by the activation's slope at these outputs, in place."""
    if activation == TANH:
        for i in range(gradient.size):
            gradient.flat[i] *= np.float32(1) - outputs.flat[i] * outputs.flat[i]
    elif activation == RELU:
        for i in range(gradient.size):
            gradient.flat[i] = gradient.flat[i] if outputs.flat[i] != 0 else np.float32(0)


@inline
def _tanh(x: Any) -> Any:
    """To 5e-7, and several times as quick as NumPy's: a Padé approximant at x / 8, doubled three times."""
    one, y = np.float32(1), x * np.float32(1 / 8)
    above, below = y * (one + y * y * np.float32(1 / 15)), one + y * y * np.float32(2 / 5)
    for _ in range(3):
        above, below = np.float32(2) * above * below, above * above + below * below
    found = above / below
    found = one if (x > _SATURATED) | (found > one) else found
    return -one if (x < -_SATURATED) | (found < -one) else found
