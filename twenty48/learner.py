"""What the runner needs from anything that it trains."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from twenty48.storage import Arrays

Metrics = dict[str, float]


class State(NamedTuple):
    arrays: Arrays
    facts: dict[str, Any]  # what JSON can hold


class Learner(ABC):
    """Built as `Learner(config, folder)`, and advanced until it is `finished`.

    On a CPU with the same threads, `restore(state())` in a new process must continue to the same model and
    the same metrics. The config may then ask for more steps than before.
    """

    steps: int  # done so far

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def advance(self) -> Metrics:
        """Train for a moment, and return a row of metrics, or an empty one when none is due.

        Work that can take more than about a second calls `interrupt.check()`. After the `Interrupted` that
        this raises, `state()` must still give the state in which the call began. Raises `Diverged` on NaN.
        """

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def restore(self, state: State) -> None:
        """Continue from a state. Its arrays are read-only."""

    @abstractmethod
    def save(self) -> None:
        """Write the product into the run folder. If it is a model, the runner loads and evaluates it."""

    def summary(self) -> Mapping[str, Any]:
        """Final measurements beyond the evaluation games, for result.json. Called after `save`."""
        return {}
