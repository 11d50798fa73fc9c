"""A user's term of PPO's loss, and trying it on a made-up minibatch before anything trains."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields
from typing import Any

import torch
from torch import Tensor, nn

from twenty48.core.answers import fixed_boards, seeded
from twenty48.core.errors import InputError
from twenty48.core.parts import Part
from twenty48.game.batch import legal_moves
from twenty48.game.settings import Game
from twenty48.learners.ppo.losses import Batch, LossTerm
from twenty48.networks.contract import Network
from twenty48.networks.kernels import without_kernels

_MOVES = 24  # in a made-up minibatch
_UNWEIGHTED = range(_MOVES, 2 * _MOVES), range(_MOVES + 16, 2 * _MOVES + 16)  # two choices of further boards


class Loss(Part):
    _network: Network
    _kernels: bool
    _thinned: bool

    def belongs_to(self, network: Network, *, kernels: bool, thinned: bool) -> None:
        """It is tried out with its run's network, because it may read that network's layers and outputs."""
        self._network, self._kernels, self._thinned = network, kernels, thinned

    def context(self) -> tuple[Any, ...]:
        return self._network.root, self._kernels, self._thinned

    def build(self, device: str = "cpu") -> LossTerm:
        term = self.function()
        return term.to(device) if isinstance(term, nn.Module) else term

    def check(self, game: Game) -> None:
        term = self.build()
        if isinstance(term, nn.Module) and any(weight.requires_grad for weight in term.parameters()):
            raise InputError(
                f"{self.target} has parameters, which nothing would train: "
                "move them into the network, or freeze them with requires_grad_(False)"
            )
        with self._as_in_its_run():
            self._check_value(term, self._batch(game))
            if self._thinned:
                self._check_weighting(game)

    def outputs(self, game: Game) -> list[float]:
        with self._as_in_its_run():
            return [self._value(game)]

    def _check_value(self, term: LossTerm, batch: Batch) -> None:
        given = {name: each.clone() for name, each in vars(batch).items() if isinstance(each, Tensor)}
        loss = term(batch)
        self.expect(isinstance(loss, Tensor) and loss.ndim == 0, "give a scalar tensor, such as a mean", loss)
        self.expect(loss.isfinite(), "give a finite number", loss.item())
        if changed := [name for name, each in given.items() if not each.equal(getattr(batch, name))]:
            raise InputError(f"{self.target} changes batch.{changed[0]}, which other terms read: use a copy")
        if loss.requires_grad:
            loss.backward()
        if not (gradients := [each.grad for each in batch.network.parameters() if each.grad is not None]):
            raise InputError(
                f"{self.target} has no gradient, so it would change nothing: "
                "compute it from the network's outputs or weights, without detach() or NumPy"
            )
        if not all(each.isfinite().all() for each in gradients):
            raise InputError(f"{self.target} has a gradient that is NaN or infinite")

    def _check_weighting(self, game: Game) -> None:
        """A move of weight 0 must not count, so the term may not change when those moves are others."""
        if not math.isclose(*(self._value(game, each) for each in _UNWEIGHTED), rel_tol=1e-5):
            raise InputError(
                f"{self.target} would be biased by thinning, which draws some moves more often than others: "
                "average with batch.mean(x) in place of x.mean()"
            )

    def _value(self, game: Game, unweighted: Sequence[int] = ()) -> float:
        with seeded():
            return self.build()(self._batch(game, unweighted)).item()

    def _as_in_its_run(self) -> Any:
        return nullcontext() if self._kernels else without_kernels()

    def _batch(self, game: Game, unweighted: Sequence[int] = ()) -> Batch:
        """Of the first fixed boards, and then of those with these numbers, at weight 0."""
        network = self._network.with_noise(game).train()
        boards = fixed_boards(shape=game.shape)[[*range(_MOVES), *unweighted]]
        legal = torch.from_numpy(legal_moves(boards))
        logits, values, *further = outputs = network(torch.tensor(boards))
        if taken := set().union(*further) & {*dir(Batch), *(field.name for field in fields(Batch))}:
            raise InputError(f"the batch has {min(taken)} already: rename that output of the network")
        actions = legal.long().argmax(dim=1)
        log_policy = logits.detach().masked_fill(~legal, -torch.inf).log_softmax(dim=1)
        noise = 0.1 * torch.randn(4, len(boards))
        samples = {
            "boards": torch.tensor(boards),
            "legal": legal,
            "actions": actions,
            "old_log_probs": log_policy.gather(1, actions[:, None])[:, 0] - noise[0].abs(),
            "old_values": values.detach() + noise[1],
            "advantages": 10 * noise[2],
            "returns": values.detach() + 10 * noise[3],
            "weights": (torch.arange(len(boards)) < _MOVES) / _MOVES,
        }
        return Batch.of(network, outputs, samples, progress=0.5)
