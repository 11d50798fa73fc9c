"""What every learner asks of a network.

It is a torch Module from uint8 boards [N, rows, columns] to logits [N, 4], not yet masked, and values [N].
A third output, a dict of tensors [N, ...], is for the terms of PPO's loss.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import ismethod
from typing import Any

import numpy as np
import torch
import torch._functorch.config
from torch import Tensor, nn

from twenty48.core.answers import fixed_boards
from twenty48.core.errors import InputError
from twenty48.core.parts import Part, blaming, is_shipped, parameter_names
from twenty48.game.batch import in_chunks, legal_moves
from twenty48.game.boards import sample_boards
from twenty48.game.settings import STANDARD, Game
from twenty48.networks.checks import check_network

MASKED = -1e8  # the logit of an illegal move, as in sb3-contrib: -inf would make the entropy NaN
_MOST_PARAMETERS = 1_000_000_000  # training them takes 16 GB, and a checkpoint 12

Tensors = dict[str, Tensor]
Player = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
OnArrays = Callable[[np.ndarray], np.ndarray]
# From boards to logits, by tensor operations alone, so that it can be exported.
Traceable = Callable[[Tensor], Tensor]


class Network(Part):
    def build(self, game: Game = STANDARD) -> nn.Module:
        """It is given the game if it has a parameter of that name."""
        given = {"game": game} if self._takes_game() else {}
        # PPO goes back through one pass twice, which a compiled network could not do otherwise.
        torch._functorch.config.donated_buffer = False
        with self._limiting_size():
            network = self.factory(**given | self.arguments)
        self.expect(isinstance(network, nn.Module), "make a torch.nn.Module", network)
        if any(map(nn.parameter.is_lazy, network.parameters())):
            player(network)(sample_boards(2, game))
        return network

    def shapes(self, game: Game = STANDARD) -> dict[str, tuple[int, ...]]:
        """Of its weights. Ours take no memory for this, so a file cannot ask for more than it fills."""
        with torch.device("meta" if is_shipped(self.factory) else "cpu"), torch.random.fork_rng(devices=[]):
            return {name: tuple(tensor.shape) for name, tensor in self.build(game).state_dict().items()}

    def training_memory(self, game: Game, boards: int) -> int:
        """A generous guess at the bytes of a GPU that learning from this many boards at once takes."""
        weights = sum(map(math.prod, self.shapes(game).values()))
        # CUDA and the evaluation games; each weight with its optimiser's state; each board's activations.
        return 2_000_000_000 + 200 * weights + max(boards, 1024) * (100_000 + weights)

    def with_noise(self, game: Game) -> nn.Module:
        """With noise on its first weights, because a layer that starts at zero would hide all the others."""
        network = self.build(game)
        for parameter in filter(torch.is_floating_point, network.parameters()):
            parameter.detach().add_(0.02 * torch.randn(parameter.shape))
        return network

    def outputs(self, game: Game) -> Tensor:
        network, boards = self.with_noise(game), fixed_boards(shape=game.shape)
        outputs = []
        with torch.no_grad():
            for training in (False, True):
                logits, values, *_ = network.train(training)(torch.tensor(boards))
                outputs += [logits[torch.from_numpy(legal_moves(boards))], values]
        return torch.cat(outputs).float()

    def check(self, game: Game) -> None:
        if is_shipped(self.factory):
            self.shapes(game)
            return
        try:
            with blaming(self.target):
                check_network(self.target, lambda: self.build(game), game)
        except InputError as error:
            if game.shape == STANDARD.shape or self._takes_game():
                raise
            raise InputError(
                f"{error}. The game is {game}: to learn the board's size, give it a parameter named game"
            ) from error

    def _takes_game(self) -> bool:
        return "game" in parameter_names(self.factory)

    @contextmanager
    def _limiting_size(self) -> Iterator[None]:
        """Counts weights as they are made, so that a network is refused before it fills the memory."""
        sizes = []

        def count(module: nn.Module, name: str, weight: Tensor) -> None:
            sizes.append(0 if nn.parameter.is_lazy(weight) else weight.numel())
            if sum(sizes) > _MOST_PARAMETERS:
                raise InputError(f"{self.target} has over {_MOST_PARAMETERS:,} parameters: make it smaller")

        with nn.modules.module.register_module_parameter_registration_hook(count):
            yield


def own_method(network: nn.Module, name: str) -> Any:
    """One of the optional methods, or None. An attribute or a layer may happen to have its name."""
    return found if ismethod(found := getattr(network, name, None)) else None


def player(network: nn.Module) -> Player:
    """The network on arrays, in evaluation mode and without gradients, until its weights change.

    A network can give a faster one of its own, from a method `frozen()`.
    """
    return frozen() if (frozen := own_method(network, "frozen")) else plain_player(network)


def logits_player(network: nn.Module) -> OnArrays:
    """The logits of `player`, for any number of boards."""
    play, size = player(network), _chunk_size(network)
    return lambda boards: in_chunks(lambda chunk: play(chunk)[0], boards, size)


def plain_player(network: nn.Module) -> Player:
    side_by_side = on_arrays(network, lambda boards: torch.column_stack(network(boards)[:2]))

    def play(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs = side_by_side(boards)
        return outputs[:, :4].copy(), outputs[:, 4].copy()

    return play


def on_arrays(network: nn.Module, function: Callable[[Tensor], Tensor]) -> OnArrays:
    """A function of boards that uses the network, as play needs it: on arrays of any length."""

    @torch.no_grad()
    def on_a_chunk(boards: np.ndarray) -> np.ndarray:
        if training := network.training:
            network.eval()
        # A copy, so that no network can change the games.
        outputs = function(torch.tensor(boards, device=next(network.parameters()).device))
        if training:
            network.train()
        return outputs.float().cpu().numpy()

    size = _chunk_size(network)
    return lambda boards: in_chunks(on_a_chunk, boards, size)


def _chunk_size(network: nn.Module) -> int:
    """Boards at a time, which bounds the memory."""
    return 1024 if next(network.parameters()).is_cpu else 16384


def traceable(network: nn.Module) -> Traceable:
    """A network that uses NumPy needs a method `traceable()`, whose function takes int64 [N, cells]."""
    if own := own_method(network, "traceable"):
        logits = own()
        return lambda boards: logits(boards.flatten(1).long())
    return lambda boards: network(boards)[0]


def linear_from(matrix: Tensor, *, bias: bool = True) -> nn.Linear:
    """A layer that starts as `inputs @ matrix`. Making it draws no random numbers."""
    layer = nn.Linear(matrix.shape[0], matrix.shape[1], bias, device="meta")
    layer.weight = nn.Parameter(matrix.T.contiguous())
    if bias:
        layer.bias = nn.Parameter(torch.zeros(matrix.shape[1]))
    return layer
