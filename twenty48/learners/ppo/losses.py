"""The terms of PPO's loss. Each takes a `Batch` and gives a scalar tensor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor, nn

from twenty48.networks.contract import MASKED

OUR_TERMS = ("policy", "value", "entropy")


@dataclass
class Batch:
    """A minibatch of N moves, and what the network makes of them now. Tensors are [N] unless stated.

    The network's further outputs are attributes too, under their own names.
    """

    network: nn.Module
    logits: Tensor  # [N, 4], not masked
    values: Tensor
    boards: Tensor  # uint8 [N, rows, columns]
    legal: Tensor  # bool [N, 4]
    actions: Tensor  # int64
    old_log_probs: Tensor  # of the actions, when they were played
    old_values: Tensor
    advantages: Tensor
    returns: Tensor
    weights: Tensor  # each move's share of a mean: 1 / N, unless the minibatch is thinned
    progress: float = 0.0  # of the run, from 0 to 1

    @classmethod
    def of(cls, network: nn.Module, outputs: Any, samples: Mapping[str, Tensor], progress: float) -> Self:
        logits, values, *further = outputs
        batch = cls(network, logits, values, **samples, progress=progress)
        vars(batch).update(*further)
        return batch

    @cached_property
    def _log_policy(self) -> Tensor:
        """[4, N], because a CPU's softmax is slow along a last axis of 4."""
        return self.logits.where(self.legal, MASKED).T.log_softmax(dim=0)

    @property
    def log_policy(self) -> Tensor:
        """[N, 4]: the log-probability of every action. Illegal ones have about -1e8."""
        return self._log_policy.T

    @cached_property
    def log_probs(self) -> Tensor:
        """Of the actions that were played."""
        return self._log_policy.gather(0, self.actions[None]).squeeze(0)

    @cached_property
    def log_ratio(self) -> Tensor:
        return self.log_probs - self.old_log_probs

    def mean(self, per_move: Tensor) -> Tensor:
        """The mean of a tensor [N, ...]. In a thinned minibatch, an unbiased estimate of the whole one's."""
        if per_move.ndim > 1:
            per_move = per_move.flatten(1).mean(dim=1)
        return per_move.dot(self.weights)


LossTerm = Callable[[Batch], Tensor]


def policy_loss(batch: Batch, clip_range: float) -> Tensor:
    """The clipped surrogate objective, negated."""
    ratio = batch.log_ratio.exp()
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    return -batch.mean(torch.min(batch.advantages * ratio, batch.advantages * clipped))


def value_loss(batch: Batch, clip_range: float | None) -> Tensor:
    values = batch.values
    if clip_range is not None:
        values = batch.old_values + (values - batch.old_values).clamp(-clip_range, clip_range)
    return batch.mean(nn.functional.mse_loss(values, batch.returns, reduction="none"))


def entropy_loss(batch: Batch) -> Tensor:
    """The policy's entropy, negated."""
    return batch.mean((batch._log_policy.softmax(dim=0) * batch._log_policy).sum(dim=0))
