"""Linear layers and what lies between them on a CPU, forward and back, in one step of autograd."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twenty48.core.errors import InputError
from twenty48.game.jit import hot_kernel, inline
from twenty48.networks.kernels.embedding import summed_rows, table_gradient
from twenty48.networks.kernels.products import Factor, column_sums, product, through_product
from twenty48.networks.kernels.sparse_products import transpose

_SATURATED = np.float32(9)  # beyond it, tanh rounds to 1 in float32
# The Padé approximant of order 7/6, which Lambert's continued fraction gives, by powers of x².
_ABOVE = tuple(np.array([135135, 17325, 378, 1], np.float32) / 135135)
_BELOW = tuple(np.array([135135, 62370, 3150, 28], np.float32) / 135135)
_ROWS_IN_CACHE = 512

InPlace = Callable[[np.ndarray, np.ndarray], None]  # it changes the first


def tanh_layers(head: nn.Sequential, inputs: Tensor) -> Tensor:
    """`Head.forward`."""
    if inputs.ndim != 2:
        return tanh_layers(head, inputs.reshape(-1, inputs.shape[-1])).view(*inputs.shape[:-1], -1)
    return TanhLayers.apply(inputs, *weights_of([*head][::2]))


def gradient_array(upstream: tuple[Tensor, ...]) -> np.ndarray:
    """What a kernel's `backward` is given."""
    if torch.is_grad_enabled():
        raise InputError("the networks' kernels have no second derivatives: set kernels=false")
    return upstream[0].contiguous().numpy()


def weights_of(layers: Iterable[Any]) -> list[Tensor]:
    """Each one's weight and bias, without the walk over modules that `parameters()` takes."""
    return [each for layer in layers for each in (layer.weight, layer.bias)]


class TanhLayers(torch.autograd.Function):
    """From inputs, and the weight and bias of each `nn.Linear`, to the last one's outputs."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, *parameters: Tensor) -> Tensor:
        context.layers = _Layers(parameters, add_and_tanh, _through_tanh)
        outputs, context.inputs = context.layers.forward(inputs.detach().numpy())
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, ...]:
        found = context.layers.backward(gradient_array(upstream), context.inputs)
        return tuple(map(torch.from_numpy, found))


class ReluLayers(torch.autograd.Function):
    """The same after a first layer without bias, whose inputs are the positions of their ones."""

    @staticmethod
    def forward(context: Any, rows: np.ndarray, first: Tensor, *parameters: Tensor) -> Tensor:
        table = transpose(first.detach().numpy())
        context.layers = _Layers(parameters, _add_and_relu, _clear_where_zero)
        context.parts, context.size = [], len(table)
        outputs = np.empty((len(rows), len(parameters[-1])), np.float32)
        for start in range(0, max(1, len(rows)), _ROWS_IN_CACHE):
            part = slice(start, start + _ROWS_IN_CACHE)
            outputs[part], inputs = context.layers.forward(summed_rows(table, rows[part]))
            context.parts.append((part, rows[part], inputs))
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        gradient = gradient_array(upstream)
        totals: list[np.ndarray] = []
        for part, rows, inputs in context.parts:
            of_sums, *found = context.layers.backward(gradient[part], inputs)
            found.insert(0, table_gradient(context.size, rows, through_relu(of_sums, inputs[0].array)))
            totals = [np.add(a, b, out=a) for a, b in zip(totals, found, strict=True)] if totals else found
        return None, *map(torch.from_numpy, [transpose(totals[0]), *totals[1:]])


class _Layers:
    def __init__(self, parameters: tuple[Tensor, ...], activate: InPlace, through: InPlace) -> None:
        arrays = [each.detach().numpy() for each in parameters]
        self._weights, self._biases = [Factor(each).T for each in arrays[::2]], arrays[1::2]
        self._activate, self._through = activate, through

    def forward(self, values: np.ndarray) -> tuple[np.ndarray, list[Factor]]:
        """The outputs, and each layer's inputs."""
        inputs = []
        for weight, bias in zip(self._weights, self._biases, strict=True):
            inputs.append(Factor(values))
            values = product(inputs[-1], weight)
            if weight is not self._weights[-1]:
                self._activate(values, bias)
        return values + bias, inputs

    def backward(self, gradient: np.ndarray, inputs: list[Factor]) -> list[np.ndarray]:
        """The gradients by the first inputs and by each parameter."""
        found = []
        for own, weight in zip(inputs[::-1], self._weights[::-1], strict=True):
            found.append(column_sums(gradient))
            gradient, of_weight = through_product(gradient, own, weight)
            found.append(of_weight.T)
            if own is not inputs[0]:
                self._through(gradient.reshape(-1), own.array.reshape(-1))
        return [gradient, *reversed(found)]


@inline
def _tanh(x: Any) -> Any:
    """To 5e-7, and several times as quick as NumPy's: the approximant at x / 4, doubled twice."""
    one, two = np.float32(1), np.float32(2)
    y = x * np.float32(0.25)
    square = y * y
    above = y * (one + square * (_ABOVE[1] + square * (_ABOVE[2] + square * _ABOVE[3])))
    below = one + square * (_BELOW[1] + square * (_BELOW[2] + square * _BELOW[3]))
    above, below = two * above * below, above * above + below * below
    found = two * above * below / (above * above + below * below)
    found = one if (x > _SATURATED) | (found > one) else found
    return -one if (x < -_SATURATED) | (found < -one) else found


@hot_kernel
def add_and_tanh(values: np.ndarray, bias: np.ndarray) -> None:
    for i in range(len(values)):
        for j in range(len(bias)):
            values[i, j] = _tanh(values[i, j] + bias[j])


@hot_kernel
def _through_tanh(gradient: np.ndarray, outputs: np.ndarray) -> None:
    for i in range(len(gradient)):
        gradient[i] *= np.float32(1) - outputs[i] * outputs[i]


@hot_kernel
def _add_and_relu(values: np.ndarray, bias: np.ndarray) -> None:
    for i in range(len(values)):
        for j in range(len(bias)):
            value = values[i, j] + bias[j]
            values[i, j] = np.float32(0) if value < 0 else value


def through_relu(gradient: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """In place."""
    _clear_where_zero(gradient.reshape(-1), outputs.reshape(-1))
    return gradient


@hot_kernel
def _clear_where_zero(gradient: np.ndarray, outputs: np.ndarray) -> None:
    for i in range(len(gradient)):
        gradient[i] = gradient[i] if outputs[i] != 0 else np.float32(0)
