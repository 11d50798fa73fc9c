"""Learning from a weighted part of a minibatch: most moves of a long game are safe, and teach nothing."""

from torch import Tensor

_FOR_THE_CRITIC = 0.3  # its pull, which a sure move has too, beside the actor's of 1 - the move's probability
_EVEN = 0.15  # of the chances are spread evenly: the entropy bonus pulls without any advantage
_CERTAIN = 2**20  # chances are whole numbers up to this, so that their running sum is exact on any device


def thinned(samples: dict[str, Tensor], share: float, uniform: float) -> dict[str, Tensor]:
    """A minibatch's drawn rows, and their `weights`."""
    rows, weights = draw_rows(samples["advantages"], samples["old_log_probs"], share, uniform)
    return {name: column.index_select(0, rows) for name, column in samples.items()} | {"weights": weights}


def draw_rows(advantages: Tensor, log_probs: Tensor, share: float, uniform: float) -> tuple[Tensor, Tensor]:
    """At most about `share` of the rows, each with a chance that follows the size of its gradient.

    Also gives their weights, with which a sum is an unbiased estimate of the mean over all rows.
    """
    count = len(advantages)
    sizes = advantages.abs() * (_FOR_THE_CRITIC - log_probs.expm1())
    sizes = (sizes / sizes.mean()).nan_to_num(1.0)
    chances = (share * (_EVEN + (1 - _EVEN) * sizes)).clamp(2 / count, 1)
    chances = (chances * _CERTAIN).ceil().long()
    # Systematic sampling: the count hardly varies, and is never 0.
    passed = (int(uniform * _CERTAIN) + chances.cumsum(0)) % _CERTAIN
    rows = (passed < chances).nonzero().squeeze(1)
    return rows, _CERTAIN / count / chances[rows]
