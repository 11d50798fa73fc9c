"""SOAP (Vyas et al., arXiv 2409.11321): Adam, in the eigenbasis of each matrix's gradient covariances.

One-hot inputs are strongly correlated, which holds plain Adam back, and the matrices here are small
enough for the rotations to cost little.
"""

from collections.abc import Iterable
from typing import Any

import torch

_REFRESH_EVERY = 20  # steps between updates of the bases
_COVARIANCE_EVERY = 2
_COVARIANCE_DECAY = 0.97


class Soap(torch.optim.Optimizer):
    def __init__(
        self, groups: Iterable[Any], lr: float, betas: tuple[float, float], weight_decay: float
    ) -> None:
        super().__init__(groups, {"lr": lr, "betas": betas, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    direction = self._direction(self.state[parameter], parameter.grad, *group["betas"])
                    parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])

    def _direction(
        self, state: dict[str, torch.Tensor], gradient: torch.Tensor, first: float, second: float
    ) -> torch.Tensor:
        if not state:
            state |= {
                "step": torch.tensor(0),
                "mean": torch.zeros_like(gradient),
                "square": torch.zeros_like(gradient),
            }
            if gradient.ndim == 2:
                for side, size in zip(("left", "right"), gradient.shape, strict=True):
                    state[f"{side}_covariance"] = gradient.new_zeros(size, size)
                    state[side] = torch.eye(size, device=gradient.device)
        state["step"] += 1
        step, is_matrix = int(state["step"]), gradient.ndim == 2
        rotated = state["left"].T @ gradient @ state["right"] if is_matrix else gradient
        state["mean"].lerp_(rotated, 1 - first)
        state["square"].lerp_(rotated.square(), 1 - second)
        direction = (
            state["mean"] / (1 - first**step) / ((state["square"] / (1 - second**step)).sqrt_() + 1e-8)
        )
        if not is_matrix:
            return direction
        direction = state["left"] @ direction @ state["right"].T
        if step % _COVARIANCE_EVERY == 0:
            state["left_covariance"].addmm_(gradient, gradient.T, beta=_COVARIANCE_DECAY)
            state["right_covariance"].addmm_(gradient.T, gradient, beta=_COVARIANCE_DECAY)
        if step % _REFRESH_EVERY == 0 or step == _COVARIANCE_EVERY * 2:
            _refresh_bases(state)
        return direction


def _refresh_bases(state: dict[str, torch.Tensor]) -> None:
    """One power iteration on each basis. The moments follow their directions into the new one."""
    changes = []
    for side in ("left", "right"):
        covariance, old = state[f"{side}_covariance"], state[side]
        stretched = covariance @ old / (covariance.trace() + 1e-30) + 1e-7 * old  # unseen features stay put
        order = (old * stretched).sum(dim=0).argsort(descending=True, stable=True)
        state[side] = torch.linalg.qr(stretched[:, order]).Q.contiguous()
        changes.append(old.T @ state[side])
    left, right = changes
    state["mean"] = left.T @ state["mean"] @ right
    state["square"] = left.square().T @ state["square"] @ right.square()
