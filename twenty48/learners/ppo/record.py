"""An update's metrics. They are worked out at its end, so that no minibatch waits for the device."""

import torch
from torch import Tensor

from twenty48.learners.ppo.losses import Batch


def approx_kl(batch: Batch) -> float:
    return batch.mean(_divergence(batch.log_ratio.detach())).item()


def _divergence(log_ratio: Tensor) -> Tensor:
    """For each move, Schulman's estimate of the KL divergence from the policy that played it."""
    return log_ratio.expm1() - log_ratio


class Record:
    def __init__(self) -> None:
        self._losses: list[Tensor] = []
        self._terms: dict[str, list[Tensor]] = {}
        self._log_ratios: list[Tensor] = []
        self._weights: list[Tensor] = []
        self._earlier_moves = 0  # those of the epochs before the last

    def start_epoch(self) -> None:
        self._earlier_moves = sum(map(len, self._weights))

    def add(self, batch: Batch, ours: dict[str, Tensor], terms: dict[str, Tensor]) -> None:
        """`ours` are the three stock terms, and `terms` what the loss is the sum of."""
        self._losses += [each.detach() for each in ours.values()]
        for name, term in terms.items():
            self._terms.setdefault(name, []).append(term.detach())
        self._log_ratios.append(batch.log_ratio.detach())
        self._weights.append(batch.weights)

    def metrics(self, clip_range: float) -> dict[str, float]:
        """Means over the minibatches. As in SB3, `approx_kl` is that of the last epoch."""
        log_ratios, weights = torch.cat(self._log_ratios), torch.cat(self._weights)
        # A thinned minibatch's weights add up to about 1. Dividing by their sum keeps each mean in its range.
        policy, value, entropy = torch.stack(self._losses).view(-1, 3).sum(dim=0) / weights.sum()
        last = slice(self._earlier_moves, None)
        means = {
            "policy_loss": policy,
            "value_loss": value,
            "entropy": -entropy,
            "approx_kl": _divergence(log_ratios[last]).dot(weights[last]) / weights[last].sum(),
            "clip_fraction": weights[log_ratios.expm1().abs() > clip_range].sum() / weights.sum(),
        }
        means = {f"train/{name}": mean for name, mean in means.items()}
        means |= {f"loss/{name}": torch.stack(each).mean() for name, each in self._terms.items()}
        return {name: mean.item() for name, mean in means.items()}
