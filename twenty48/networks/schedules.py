"""Learning-rate schedules: the share of the first rate, as a run's progress goes from 0 to 1."""

import math
from collections.abc import Collection

from twenty48.core.errors import InputError
from twenty48.core.parts import Part, is_shipped, shipped
from twenty48.core.settings import Fraction


class Schedule(Part):
    own_keys = ("entropy",)  # true if PPO's entropy coefficient follows the schedule too
    picker = "shape"

    @property
    def for_entropy(self) -> bool:
        return self.root.get("entropy", False)

    def unused(self) -> Collection[str]:
        idle = ["entropy", "end"] if self.factory is constant else ["entropy"] * (not self.for_entropy)
        return [*super().unused(), *idle]

    def check(self) -> None:
        if self._picked() and not is_shipped(self.factory):
            raise InputError(
                f"{self.target} would get the arguments of {self['shape']}: "
                "put it in conf/schedule/NAME.yaml, and choose that with schedule=NAME"
            )
        if not isinstance(self.for_entropy, bool):
            raise InputError(f"entropy={self.for_entropy}: should be true or false")
        schedule = self.function()
        for progress in (0.0, 0.5, 1.0):
            share = schedule(progress)
            fits = hasattr(share, "__float__") and 0 <= float(share) < math.inf
            self.expect(fits, f"give a number from 0 up at progress {progress}", share)


@shipped
def constant(progress: float, *, end: Fraction = 1.0) -> float:
    return 1.0


@shipped
def linear(progress: float, *, end: Fraction = 0.0) -> float:
    return 1 - (1 - end) * progress


@shipped
def cosine(progress: float, *, end: Fraction = 0.0) -> float:
    return end + (1 - end) * (1 + math.cos(math.pi * progress)) / 2
