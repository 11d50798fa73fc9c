"""What the runner needs from anything that it trains."""

import inspect
import random
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.parts import TARGET, Part
from twenty48.core.settings import checked, checked_key
from twenty48.evaluation.agent import Agent
from twenty48.learners.report_spec import spec_of_learner
from twenty48.learners.settings import RunConfig
from twenty48.learners.state import State, capture, is_same, restored

Metrics = dict[str, float]


class Learner(ABC):
    """Built as `Learner(config, folder)`, and advanced until it is `finished`.

    On a CPU with the same threads, `restore(state())` in a new process must continue to the same model and
    the same metrics. The config may then ask for more steps than before.
    """

    config_class: ClassVar[type[RunConfig]] = RunConfig
    # The attributes that change as it trains, besides `steps`. `state.capture` lists what they may hold.
    checkpointed: ClassVar[tuple[str, ...]] = ()
    unit: ClassVar[str] = "Steps"  # what `steps` counts
    product: ClassVar[Literal["model", "dataset", "table"]] = "model"
    uses_torch: ClassVar[bool] = True
    # About how many moves of greedy play cost as much as a step. It sets the games of the learning curve.
    step_cost: float = 1

    def __init__(self, config: RunConfig, folder: Path) -> None:
        self.config, self.folder, self.steps = config, folder, 0
        self._seed_generators()

    @property
    def progress(self) -> float:
        """From 0 to 1, for schedules. With `seconds`, the runner makes `config.steps` follow the clock."""
        return min(1, self.steps / self.config.steps)

    @property
    def finished(self) -> bool:
        return self.steps >= self.config.steps

    @property
    def measures_next(self) -> bool:
        """True if the next `advance` only measures the agent. Its time then does not count as training."""
        return False

    @abstractmethod
    def advance(self) -> Metrics:
        """Train for a moment, add to `steps`, and return a row of metrics, or an empty one when none is due.

        Work that can take more than about a second calls `interrupt.check()`. After the `Interrupted` that
        this raises, `state()` must still give the state in which the call began. Raises `Diverged` on NaN.
        """

    @abstractmethod
    def save(self) -> None:
        """Write the product into the run folder. If it is a model, the runner loads and evaluates it.

        A model is also saved during training, for the learning curve.
        """

    def live_agent(self) -> Agent | None:
        """The agent as it is now, if its model is slow to save. It plays only until the next `advance`."""
        return None

    def save_midway(self) -> None:
        """`save`, after which training goes on as if it had not been called."""
        before = self.state()
        holders = [each for each in vars(self).values() if hasattr(each, "named_modules")]
        modes = [(module, module.training) for each in holders for module in each.modules()]
        self.save()
        for module, is_training in modes:
            module.training = is_training
        if not is_same(before, self.state()):
            self.restore(before)

    def seeded_advance(self) -> Metrics:
        """Seeded by the step, the global generators of Python, NumPy and torch need no saving."""
        self._seed_generators()
        return self.advance()

    def state(self) -> State:
        return capture(self._checkpointed_values())

    def restore(self, state: State) -> None:
        """Continue from a state. Its arrays are read-only."""
        for name, value in restored(self._checkpointed_values(), state).items():
            setattr(self, name, value)

    def summary(self) -> Mapping[str, Any]:
        """Final measurements beyond the evaluation games, for result.json. Called after `save`."""
        return {}

    def _checkpointed_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("steps", *self.checkpointed)}

    def _seed_generators(self) -> None:
        seed, steps = self.config.seed, int(self.steps)
        np.random.seed([seed, *divmod(steps, 2**32)])  # noqa: NPY002
        random.seed(seed + (steps << 32))
        if self.uses_torch:
            import torch

            # Its generator for the CPU reads only the low 32 bits.
            torch.manual_seed(random.getrandbits(32) if steps else seed)


def checked_config(values: Mapping[str, Any], *, mark_inputs: bool = False) -> RunConfig:
    """As the `config_class` of the learner that the values name."""
    part = checked_key("learner", Part, values.get("learner"))
    found = part.factory
    if not (inspect.isclass(found) and issubclass(found, Learner)):
        raise InputError(f"learner: {part.target} should be a subclass of twenty48.Learner, but is not")
    if missing := sorted(found.__abstractmethods__):
        raise InputError(f"learner: {part.target} should define {' and '.join(missing)}, but does not")
    if not (inspect.isclass(found.config_class) and issubclass(found.config_class, RunConfig)):
        raise InputError(f"learner: the config_class of {part.target} should extend twenty48.RunConfig")
    if extra := part.root.keys() - {TARGET}:
        raise InputError(
            f"learner: it holds only a {TARGET}: put {min(extra)} beside it, as its config_class says"
        )
    spec_of_learner(found)  # a fault in it is refused now, and not after training
    return checked(found.config_class, values, context=mark_inputs)
