"""Learning-rate schedules."""

import math

from twenty48.config.ppo import Schedule


def rate_factor(schedule: Schedule, remaining: float) -> float:
    """The share of the starting rate, with `remaining` going from 1 to 0 over the run, as in SB3."""
    remaining = max(remaining, 0.0)  # SB3 runs past 0 when the steps are no multiple of the rollout
    height = {"constant": 1.0, "linear": remaining, "cosine": (1 - math.cos(math.pi * remaining)) / 2}
    return 1 - (1 - schedule.end) * (1 - height[schedule.shape])
