"""Torch's fused AdamW without the bookkeeping around it, which is most of a small network's step."""

from inspect import unwrap
from typing import Any

import torch


class LeanAdamW(torch.optim.AdamW):
    """Its state and its results are those of `AdamW(fused=True)`."""

    # Torch wraps these only to hide them from its compiler, whose import would add a second to each run.
    add_param_group = unwrap(torch.optim.AdamW.add_param_group)
    zero_grad = unwrap(torch.optim.AdamW.zero_grad)
    state_dict = unwrap(torch.optim.AdamW.state_dict)
    load_state_dict = unwrap(torch.optim.AdamW.load_state_dict)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._step_supports_amp_scaling = False  # so that a GradScaler unscales the gradients itself

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if not (weights := [weight for weight in group["params"] if weight.grad is not None]):
                continue
            states = [self.state[weight] for weight in weights]
            if not all(states):
                self._init_group(group, [], [], [], [], [], [])
            means, squares, steps = (
                [state[key] for state in states] for key in ("exp_avg", "exp_avg_sq", "step")
            )
            torch._foreach_add_(steps, 1)
            torch._fused_adamw_(
                *(weights, [weight.grad for weight in weights], means, squares, [], steps),
                lr=group["lr"],
                beta1=group["betas"][0],
                beta2=group["betas"][1],
                weight_decay=group["weight_decay"],
                eps=group["eps"],
                amsgrad=False,
                maximize=False,
            )
