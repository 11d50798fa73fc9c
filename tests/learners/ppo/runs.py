"""Small PPO runs, without the runner."""

from functools import cache
from pathlib import Path

import numpy as np

from tests.commands import shipped_composer
from twenty48.core.settings import checked
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.learners.ppo.settings import PPORun
from twenty48.sweeps.plan import SweepKeys

# Rollouts long enough for games to end in them, and a last minibatch that is not full.
TINY = (
    "budget=smoke",
    "ppo.n_envs=5",
    "ppo.n_steps=90",
    "ppo.batch_size=128",
    "ppo.n_epochs=2",
    "steps=1800",
)


@cache
def config(*overrides: str) -> PPORun:
    values = shipped_composer().values(["device=cpu", *overrides])
    return checked(PPORun, {key: value for key, value in values.items() if key not in SweepKeys.model_fields})


def learner(*overrides: str, folder: Path = Path()) -> PPOLearner:
    return PPOLearner(config(*TINY, *overrides), folder)


def random_boards(count: int, seed: int = 0) -> np.ndarray:
    """Boards with every exponent, of which many cells are empty."""
    random = np.random.default_rng(seed)
    return (random.integers(18, size=(count, 4, 4)) * (random.random((count, 4, 4)) < 0.7)).astype(np.uint8)
