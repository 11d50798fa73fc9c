"""Linear layers and their activations, on arrays.

For training, each gives its outputs and a function that takes their gradient, which it may overwrite, back
to the gradients by its arguments. For play, `frozen_mlp` prepares the weights once.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twenty48.core.errors import InputError
from twenty48.game.jit import hot_kernel, inline, kernel
from twenty48.networks.contract import OnArrays
from twenty48.networks.kernels.products import density, multiply, product, strips_of, tiled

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


def frozen_mlp(activation: int, layers: Iterable[Any], last: int = NO_ACTIVATION) -> OnArrays:
    """`mlp` of these `nn.Linear` layers as they are now. No row's result depends on the other rows."""
    frozen = [(tiled(each.weight.numpy(force=True).T), each.bias.numpy(force=True)) for each in layers]

    def forward(values: np.ndarray) -> np.ndarray:
        for layer in frozen:
            values = affine(last if layer is frozen[-1] else activation, values, *layer)
        return values

    return forward


@kernel
def affine(activation: int, inputs: np.ndarray, strips: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """A layer whose matrix is `tiled`, in one call."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    multiply(0, len(inputs), strips_of(inputs), strips, outputs)
    activate(activation, outputs, bias)
    return outputs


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
