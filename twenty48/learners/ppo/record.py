"""An update's metrics. They are worked out at its end, so that no minibatch waits for the device."""

from collections import defaultdict

import torch
from torch import Tensor

from twenty48.learners.ppo.losses import OUR_TERMS, Batch


def measures(batch: Batch, ours: dict[str, Tensor], terms: dict[str, Tensor]) -> dict[str, Tensor]:
    """What is kept of a minibatch. `ours` are the three stock terms, and the loss is the sum of `terms`."""
    kept = ours | {f"loss/{name}": term for name, term in terms.items()}
    kept |= {"log_ratio": batch.log_ratio, "weights": batch.weights}
    return {name: each.detach() for name, each in kept.items()}


def approx_kl(measured: dict[str, Tensor]) -> float:
    return _divergence(measured["log_ratio"]).dot(measured["weights"]).item()


def _divergence(log_ratio: Tensor) -> Tensor:
    """For each move, Schulman's estimate of the KL divergence from the policy that played it."""
    return log_ratio.expm1() - log_ratio


class Record:
    def __init__(self) -> None:
        self._measured: dict[str, list[Tensor]] = defaultdict(list)
        self._earlier_moves = 0  # those of the epochs before the last

    def start_epoch(self) -> None:
        self._earlier_moves = sum(map(len, self._measured["weights"]))

    def add(self, measured: dict[str, Tensor]) -> None:
        for name, each in measured.items():
            self._measured[name].append(each)

    def metrics(self, clip_range: float) -> dict[str, float]:
        """Means over the minibatches. As in SB3, `approx_kl` is that of the last epoch."""
        log_ratios, weights = (torch.cat(self._measured[name]) for name in ("log_ratio", "weights"))
        # A thinned minibatch's weights add up to about 1. Dividing by their sum keeps each mean in its range.
        policy, value, entropy = (
            torch.stack(self._measured[name]).sum() / weights.sum() for name in OUR_TERMS
        )
        last = slice(self._earlier_moves, None)
        means = {
            "train/policy_loss": policy,
            "train/value_loss": value,
            "train/entropy": -entropy,
            "train/approx_kl": _divergence(log_ratios[last]).dot(weights[last]) / weights[last].sum(),
            "train/clip_fraction": (weights * (log_ratios.expm1().abs() > clip_range)).sum() / weights.sum(),
        }
        terms = {name: each for name, each in self._measured.items() if name.startswith("loss/")}
        means |= {name: torch.stack(each).mean() for name, each in terms.items()}
        return dict(zip(means, torch.stack([*means.values()]).tolist(), strict=True))
