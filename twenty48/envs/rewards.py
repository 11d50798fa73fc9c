"""The reward: a weighted sum of terms."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from twenty48.core.answers import fixed_boards
from twenty48.core.errors import InputError
from twenty48.core.names import REWARD_TERMS
from twenty48.core.parts import TARGET, Part, described
from twenty48.core.settings import NonNegative, Settings, checked
from twenty48.envs.batch import GameBatch
from twenty48.envs.table import Transition
from twenty48.game.settings import Game

Terms = Mapping[str, Callable[[Transition], Any]]


class Term(Part):
    """Called with a `Transition`, it gives a number for each game."""

    def check(self, game: Game) -> None:
        games, term = GameBatch(np.arange(7), game), self.function()
        games.start(np.arange(7))
        for move in range(8):
            transition = games.play((np.arange(7) + move) % 4)
            before = [array.copy() for array in transition]
            values = term(transition)
            numbers = np.asarray(values)
            fits = numbers.shape == (7,) and numbers.dtype.kind in "biuf"
            self.expect(fits, "give one number for each of 7 games", values)
            self.expect(np.isfinite(numbers).all(), "give finite numbers", float(numbers.sum()))
            if not all(map(np.array_equal, before, transition, strict=True)):
                raise InputError(f"{self.target} should leave the transition as it is, but wrote into it")

    def outputs(self, game: Game) -> list[np.ndarray]:
        numbers = np.arange(256)
        games, term = GameBatch(numbers, game), self.function()
        games.start(numbers, fixed_boards(len(numbers), shape=game.shape))
        return [np.array(term(games.play((numbers + move) % 4))) for move in range(16)]


def _weighted(weights: dict[str, float]) -> dict[str, float]:
    if not any(weights.values()):
        raise ValueError("at least one term needs a weight above 0")
    # Sorted, because the order of a float sum shows in its last bits.
    return {name: weight for name, weight in sorted(weights.items()) if weight}


RewardWeights = Annotated[dict[str, NonNegative], AfterValidator(_weighted)]


@cache
def shipped_term(name: str) -> Term:
    """The term for a name that has no entry under `terms`."""
    if name not in REWARD_TERMS:
        choices = ", ".join(REWARD_TERMS)
        raise InputError(f"there is no term {name}: add it under `terms`, or choose from {choices}")
    return Term({TARGET: f"{name}_term"})


class _Weights(Settings):
    reward: RewardWeights


class Reward:
    """Without weights, the score gain. With them, a move that changes nothing gets -1 and no term."""

    def __init__(self, weights: Mapping[str, float] | None = None, terms: Terms | None = None) -> None:
        self._illegal = 0.0 if weights is None else -1.0
        used = checked(_Weights, {"reward": {"score": 1} if weights is None else weights}).reward
        self.names = list(used)
        self._used = list(used.values())
        self._weights = np.array(self._used)[:, None]
        self._terms = [(terms or {}).get(name) or shipped_term(name).function() for name in used]

    def parts(self, transition: Transition) -> np.ndarray:
        """float64 [terms, N]: each term times its weight."""
        parts = np.empty((len(self.names), len(transition.moves)))
        for row in range(len(parts)):
            parts[row] = self._values(row, transition)
        parts *= self._weights
        return parts

    def _values(self, row: int, transition: Transition) -> np.ndarray:
        values = np.asarray(given := self._terms[row](transition))
        if values.shape != transition.moves.shape:
            raise InputError(
                f"reward term {self.names[row]} must give one number per game, not {described(given)}"
            )
        return values

    def of_one(self, transition: Transition) -> float:
        """For a single game, where Python's arithmetic is quicker than NumPy's."""
        total = 0.0
        for row, weight in enumerate(self._used):
            total += weight * self._values(row, transition).item()
        return total if transition.moved[0] else self._illegal

    def total(self, transition: Transition, parts: np.ndarray) -> np.ndarray:
        return np.where(transition.moved, parts.sum(axis=0), self._illegal)

    def __call__(self, transition: Transition) -> np.ndarray:
        """float64 [N]"""
        return self.total(transition, self.parts(transition))
