"""The time that training takes, and the steps that a limit on it allows."""

import math
import time

from numba.core import event

from twenty48.game import jit
from twenty48.storage.record import Clock

_UNKNOWN_STEPS = 10**12  # more than any run reaches


class _Compiling(event.Listener):
    """Adds up the CPU time for which Numba compiles kernels, or loads them from its cache."""

    seconds, _depth, _began = 0.0, 0, 0.0

    def on_start(self, _: event.Event) -> None:
        if not self._depth:
            self._began = time.process_time()
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds += time.process_time() - self._began


_compiling = _Compiling()
event.register("numba:compiler_lock", _compiling)


def clock_of(device: str) -> Clock:
    """A process that waits for a GPU may use all of a core or none, so its CPU time says little."""
    return "cpu" if device == "cpu" else "wall"


def now(clock: Clock) -> float:
    """Seconds that stand still while a kernel is compiled. CPU time is that of all threads together."""
    return time.process_time() - _compiling.seconds if clock == "cpu" else jit.clock()


def forecast_steps(steps: int, seconds: float, limit: float) -> int:
    """How many steps fit into `limit` seconds, at the speed so far.

    It is always more than `steps`, so a learner ends in an `advance` of its own, as it does without a limit.
    """
    return max(steps + 1, math.ceil(steps * limit / seconds)) if steps and seconds > 0 else _UNKNOWN_STEPS
