"""What every learner asks of a network.

It is a torch Module from uint8 boards [N, 4, 4] to logits [N, 4], not yet masked, and values [N].
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from twenty48.core.errors import InputError
from twenty48.core.parts import Part, is_shipped
from twenty48.game.boards import sample_boards

MASKED = -1e8  # the logit of an illegal move, as in sb3-contrib: -inf would make the entropy NaN

Player = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
Logits = Callable[[np.ndarray], np.ndarray]
# From int64 cells [N, 16] to logits [N, 4], by tensor operations alone, so that it can be exported.
Traceable = Callable[[torch.Tensor], torch.Tensor]


class Network(Part):
    def build(self) -> nn.Module:
        network = self.factory(**self.arguments)
        self.expect(isinstance(network, nn.Module), "make a torch.nn.Module", network)
        if any(map(nn.parameter.is_lazy, network.parameters())):
            player(network)(sample_boards(2))
        return network

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of its weights. Ours take no memory for this, so a file cannot ask for more than it fills."""
        with torch.device("meta" if is_shipped(self.factory) else "cpu"), torch.random.fork_rng(devices=[]):
            return {name: tuple(tensor.shape) for name, tensor in self.build().state_dict().items()}

    def check(self) -> None:
        if is_shipped(self.factory):
            self.shapes()
            return
        network = self.build()
        for count, training in ((3, False), (1, False), (5, True)):
            outputs = network.train(training)(torch.from_numpy(sample_boards(count)))
            fits = isinstance(outputs, tuple | list) and all(isinstance(o, torch.Tensor) for o in outputs)
            fits = fits and [(o.shape, o.dtype) for o in outputs] == [
                (shape, torch.float32) for shape in ((count, 4), (count,))
            ]
            expected = (
                f"give float32 (logits [{count}, 4], values [{count}]) for uint8 boards [{count}, 4, 4]"
            )
            self.expect(fits, expected, outputs)
            total = outputs[0].sum() + outputs[1].sum()
            self.expect(total.isfinite(), "give finite numbers, illegal moves included", total.item())
        if not outputs[0].requires_grad:
            raise InputError(
                f"{self.target} should give logits that depend on its parameters, but they do not"
            )
        total.backward()


def as_input(boards: np.ndarray, network: nn.Module) -> torch.Tensor:
    """A copy, so that no network can change the games."""
    return torch.tensor(boards, device=next(network.parameters()).device)


def player(network: nn.Module) -> Player:
    """The network on arrays, in evaluation mode and without gradients, until its weights change.

    A network can give a faster one of its own, from a method `frozen()`.
    """
    if hasattr(network, "frozen"):
        return network.frozen()  # type: ignore[operator]
    return plain_player(network)


def traceable(network: nn.Module) -> Traceable:
    """A network that calls kernels needs a method `traceable()`."""
    if hasattr(network, "traceable"):
        return network.traceable()  # type: ignore[operator]
    return lambda cells: network(cells.view(-1, 4, 4).to(torch.uint8))[0]


def plain_player(network: nn.Module) -> Player:
    def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        training = network.training
        with torch.no_grad():
            logits, values = (network.eval() if training else network)(as_input(boards, network))
        if training:
            network.train()
        return logits.cpu().numpy(), values.cpu().numpy()

    return play


def as_array(boards: torch.Tensor) -> np.ndarray:
    """For the kernels of our own networks."""
    return np.ascontiguousarray(boards.cpu().numpy(), np.uint8)
