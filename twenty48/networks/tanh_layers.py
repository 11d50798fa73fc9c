"""Linear layers with tanh between them on a CPU, forward and back, in one step of autograd."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from twenty48.game.jit import hot_kernel, inline
from twenty48.networks.products import Factor, product, through_product

_SATURATED = np.float32(9)  # beyond it, tanh rounds to 1 in float32
# The Padé approximant of order 7/6, which Lambert's continued fraction gives, by powers of x².
_ABOVE = tuple(np.array([135135, 17325, 378, 1], np.float32) / 135135)
_BELOW = tuple(np.array([135135, 62370, 3150, 28], np.float32) / 135135)


class TanhLayers(torch.autograd.Function):
    """From inputs, and the weight and bias of each `nn.Linear`, to the last one's outputs."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, *parameters: Tensor) -> Tensor:
        values, *arrays = (each.detach().numpy() for each in (inputs, *parameters))
        context.layers = []
        for i in range(0, len(arrays), 2):
            context.layers.append((Factor(values), Factor(arrays[i]).T))
            values = product(*context.layers[-1])
            if i + 2 < len(arrays):
                add_and_tanh(values, arrays[i + 1])
        return torch.from_numpy(values + arrays[-1])

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, ...]:
        gradient, found = upstream[0].contiguous().numpy(), []
        for inputs, weight in reversed(context.layers):
            found.append(gradient.sum(axis=0))
            gradient, of_weight = through_product(gradient, inputs, weight)
            found.append(of_weight.T)
            if inputs is not context.layers[0][0]:
                _through_tanh(gradient.reshape(-1), inputs.array.reshape(-1))
        return tuple(map(torch.from_numpy, [gradient, *reversed(found)]))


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
