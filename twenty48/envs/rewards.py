"""The reward: a weighted sum of the terms in reward_terms/."""

from collections.abc import Mapping
from importlib import import_module

import numpy as np

from twenty48.config.base import Settings, checked
from twenty48.config.reward import RewardWeights, term_module
from twenty48.envs.table import Transition
from twenty48.errors import InputError


class _Weights(Settings):
    reward: RewardWeights


class Reward:
    """Without weights, the score gain. With them, a move that changes nothing gets -1 and no term."""

    def __init__(self, weights: Mapping[str, float] | None = None) -> None:
        self._illegal = 0.0 if weights is None else -1.0
        used = checked(_Weights, {"reward": {"score": 1} if weights is None else weights}).reward
        self.names = list(used)
        self._weights = np.array(list(used.values()))[:, None]
        modules = [import_module(term_module(name)) for name in used]
        for module in modules:
            if not hasattr(module, "term"):
                raise InputError(f"{module.__file__} must define term(transition)")
        self._terms = [module.term for module in modules]

    def parts(self, transition: Transition) -> np.ndarray:
        """float64 [terms, N]: each term times its weight."""
        parts = np.empty((len(self.names), len(transition.moves)))
        for row, term in enumerate(self._terms):
            values = term(transition)
            if (shape := np.shape(values)) != transition.moves.shape:
                raise InputError(f"reward term {self.names[row]} must give one number per game, not {shape}")
            parts[row] = values
        parts *= self._weights
        return parts

    def total(self, transition: Transition, parts: np.ndarray) -> np.ndarray:
        return np.where(transition.moved, parts.sum(axis=0), self._illegal)

    def __call__(self, transition: Transition) -> np.ndarray:
        """float64 [N]"""
        return self.total(transition, self.parts(transition))
