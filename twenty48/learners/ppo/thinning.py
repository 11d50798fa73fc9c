"""Learning from a weighted part of a minibatch: most moves of a long game are safe, and teach nothing."""

import numpy as np
import torch
from torch import Tensor

_FOR_THE_CRITIC = 0.3  # its pull, which a sure move has too, beside the actor's of 1 - the move's probability
_EVEN = 0.15  # of the chances are spread evenly: the entropy bonus pulls without any advantage
_CERTAIN = 2**20  # chances are whole numbers up to this, so that their running sum is exact on any device


def draw_offset(device: torch.device) -> Tensor:
    """All the randomness that thinning a minibatch needs. SB3 seeds this generator."""
    return torch.full((), int(np.random.random() * _CERTAIN), device=device)  # noqa: NPY002


def thinned(samples: dict[str, Tensor], share: float, offset: Tensor, *, padded: bool) -> dict[str, Tensor]:
    """A minibatch's drawn rows, and their `weights`.

    `padded` fills up to a fixed size with rows of weight 0, so that nothing waits for a GPU's count.
    """
    rows, weights = draw_rows(samples["advantages"], samples["old_log_probs"], share, offset)
    if not padded:
        count = int(weights.count_nonzero())
        rows, weights = rows[:count], weights[:count]
    return {name: column.index_select(0, rows) for name, column in samples.items()} | {"weights": weights}


def draw_rows(advantages: Tensor, log_probs: Tensor, share: float, offset: Tensor) -> tuple[Tensor, Tensor]:
    """At most about `share` of the rows, each with a chance that follows the size of its gradient.

    Also gives their weights, with which a sum is an unbiased estimate of the mean over all rows.
    Padding of weight 0 comes last.
    """
    count = len(advantages)
    sizes = advantages.abs() * (_FOR_THE_CRITIC - log_probs.expm1())
    sizes = (sizes / sizes.mean()).nan_to_num(1.0)
    chances = (share * (_EVEN + (1 - _EVEN) * sizes)).clamp(2 / count, 1)
    chances = (chances * _CERTAIN).ceil().long()
    # Systematic sampling: the count hardly varies, and is never 0.
    passed = offset + chances.cumsum(0)
    most = int(share * count + count / _CERTAIN * 2) + 4  # the floor on chances and rounding add a few
    rows = torch.searchsorted(passed, _CERTAIN * torch.arange(1, most + 1, device=passed.device))
    drawn, rows = rows < count, rows.clamp(max=count - 1)
    return rows, _CERTAIN / count / chances[rows] * drawn
