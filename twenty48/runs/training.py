"""The training loop, for any learner: its steps, their time and metrics, its curve and its checkpoints."""

import math
import time
from collections.abc import Mapping
from typing import Any

from twenty48.core import garbage, interrupt
from twenty48.core.errors import InputError
from twenty48.core.parts import described
from twenty48.evaluation.loading import record_answers
from twenty48.game import jit
from twenty48.learners.base import Learner, Metrics
from twenty48.learners.report_spec import store_spec
from twenty48.learners.settings import RunConfig
from twenty48.runs import clock, identity
from twenty48.runs.curve import Curve
from twenty48.runs.folder import RunFolder
from twenty48.runs.trackers import Tracker

_CHECKPOINT_SPACING = 30  # times the duration of the last one, which keeps them under 5% of a run
_MOST_IDLE_CALLS = 1000  # of `advance` in a row, that add no step


class Training:
    """It goes on from the folder's checkpoint, if there is one."""

    def __init__(self, config: RunConfig, folder: RunFolder, tracker: Tracker) -> None:
        self._config, self._folder, self._tracker = config, folder, tracker
        state, ended_in_time = folder.rewind(clock.clock_of(config.device))
        if config.seconds:
            config = config.updated(steps=folder.result.steps if ended_in_time else self._forecast())
        self._learner: Learner = config.learner.factory(config, folder.path)
        self._learner.state()  # what cannot be saved is refused now, and not at the first checkpoint
        if state:
            self._learner.restore(state)
            folder.record_resumption(self._learner.steps)
        store_spec(type(self._learner), folder.path)
        self._curve = Curve(self._learner)
        self._last_row = self._position()
        self._idle_calls, self._is_out_of_time = 0, ended_in_time

    def run(self) -> dict[str, Any]:
        """Leaves the product in the folder, and returns the learner's summary."""
        learner = self._learner
        try:
            self._advance_to_the_end()
        except interrupt.Interrupted:
            self._folder.checkpoint(learner)
            raise
        learner.save()
        if not identity.product(learner.folder).exists():
            target = self._config.learner.target
            raise InputError(f"{target}.save should write a {learner.product}, but wrote none")
        if learner.product == "model":
            record_answers(learner.folder, self._config.game)
        summary = dict(learner.summary())
        if self._curve.lacks_this_step:
            self._log(self._curve.measure(self._position(), is_saved=True))
        return summary

    def _advance_to_the_end(self) -> None:
        garbage.collect_as_usual()
        due = time.monotonic() + self._config.checkpoint_seconds
        while not self._is_over:
            interrupt.check()
            if self._curve.is_due(self._folder.result.cpu_seconds):
                self._log(self._curve.measure(self._position()))
            self._advance()
            if self._is_over or time.monotonic() >= due:
                began = time.monotonic()
                self._folder.checkpoint(self._learner)
                now = time.monotonic()
                due = now + max(self._config.checkpoint_seconds, _CHECKPOINT_SPACING * (now - began))

    def _advance(self) -> None:
        learner, target, before = self._learner, self._config.learner.target, self._folder.result
        self._is_out_of_time = bool(self._config.seconds) and learner.steps >= learner.config.steps
        is_timed, wall, cpu = not learner.measures_next, jit.clock(), clock.now(before.clock)
        metrics = learner.seeded_advance()
        wall, cpu = (jit.clock() - wall, clock.now(before.clock) - cpu) if is_timed else (0, 0)
        learner.steps = int(learner.steps)
        self._idle_calls = 0 if learner.steps > before.steps else self._idle_calls + 1
        if self._idle_calls > _MOST_IDLE_CALLS:
            raise InputError(f"{target}.advance should add to self.steps, but does not")
        self._folder.update(
            steps=learner.steps,
            progress=min(1, learner.steps / learner.config.steps),
            train_seconds=before.train_seconds + wall,
            cpu_seconds=before.cpu_seconds + cpu,
        )
        if self._config.seconds and learner.steps < learner.config.steps:
            learner.config = learner.config.updated(steps=self._forecast())
        if row := _finite(metrics, target):
            last, self._last_row = self._last_row, self._position()
            steps, seconds = (self._last_row[key] - last[key] for key in ("global_step", "train_seconds"))
            self._log(self._last_row | {"speed": steps / max(seconds, 1e-9)} | row)

    def _forecast(self) -> int:
        result = self._folder.result
        return clock.forecast_steps(result.steps, result.cpu_seconds, self._config.seconds or math.inf)

    @property
    def _is_over(self) -> bool:
        """`seconds` also ends a learner that has a rule of its own for when it is finished."""
        return self._learner.finished or self._is_out_of_time

    def _position(self) -> Metrics:
        result = self._folder.result
        return {"global_step": result.steps, **result.model_dump(include={"train_seconds", "cpu_seconds"})}

    def _log(self, row: Metrics) -> None:
        self._folder.log(row)
        self._tracker.log(row)


def _finite(metrics: Mapping[str, Any], learner: str) -> Metrics:
    """Some metrics are undefined at times, such as explained variance when all returns are equal."""
    try:
        return {name: float(value) for name, value in metrics.items() if math.isfinite(value)}
    except AttributeError, TypeError, ValueError:
        raise InputError(
            f"{learner}.advance should give a dict of numbers, but gave {described(metrics)}"
        ) from None
