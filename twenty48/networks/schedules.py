"""Learning-rate schedules: the share of the first rate, as a run's progress goes from 0 to 1."""

import math

from twenty48.core.parts import Part
from twenty48.core.settings import Fraction
from twenty48.game.settings import Game


class Schedule(Part):
    def check(self, game: Game) -> None:
        schedule = self.function()
        for progress in (0.0, 0.5, 1.0):
            share = schedule(progress)
            fits = hasattr(share, "__float__") and 0 <= float(share) < math.inf
            self.expect(fits, f"give a number from 0 up at progress {progress}", share)

    def outputs(self, game: Game) -> list[float]:
        schedule = self.function()
        return [float(schedule(step / 256)) for step in range(257)]


def constant(progress: float) -> float:
    return 1.0


def linear(progress: float, *, end: Fraction = 0.0) -> float:
    return 1 - (1 - end) * progress


def cosine(progress: float, *, end: Fraction = 0.0) -> float:
    return end + (1 - end) * (1 + math.cos(math.pi * progress)) / 2
