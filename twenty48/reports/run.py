"""What a report knows of one run, whether it comes from a run's folder or from a row of a table."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from twenty48.core.names import dotted_path
from twenty48.game.settings import Game
from twenty48.learners.report_spec import ReportSpec, spec_of_run
from twenty48.storage import record
from twenty48.storage.study import Choice, SweepRecord

STEP, SECONDS, WALL_SECONDS = "global_step", "cpu_seconds", "train_seconds"
SCORE = "score_mean"
GREEDY_SCORE = "eval/score"  # of the greedy evaluations during training
TRAINING_SCORE = "play/score"  # of the games that a learner trains on, which each plays in its own way


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    """A field that is empty is not known, and a report says nothing of it."""

    exp: str
    seed: int
    choices: list[Choice]  # each way in which its arm was asked for
    status: record.Status = "finished"
    steps: int | None = None
    evaluation: dict[str, Any] = field(default_factory=dict)  # the summary of its evaluation
    summary: dict[str, Any] = field(default_factory=dict)  # its seconds, and its learner's final/KEY
    metrics: dict[str, np.ndarray] = field(default_factory=dict)  # a column each, NaN in rows that lack it
    clock: record.Clock = "cpu"  # what its cpu_seconds count
    game: Game | str = ""  # that its evaluation played. A table gives only a name
    trained_on: Game | str = ""
    table: str = ""  # the one that it is a row of

    folder: Path | None = None
    info: record.RunInfo | None = (
        None  # under its study's names, with the evaluation that the study asked for
    )
    scores: record.Scores | None = None  # the whole record of that evaluation
    settings: dict[str, Any] = field(default_factory=dict)  # those that it shares with its arm's other seeds
    budget: str | None = None
    weights: str = ""  # their digest
    parameters: int | None = None
    error: str | None = None
    url: str | None = None  # in W&B
    sweep: SweepRecord | None = None  # the one that lists it
    arm_number: int = 0  # in that sweep
    replaced: bool = False  # its study has trained its arm anew, so no comparison counts it

    @property
    def is_finished(self) -> bool:
        return self.status == "finished"

    @property
    def is_agent(self) -> bool:
        """A dataset or a table finishes without an evaluation."""
        return bool(self.evaluation) or not self.is_finished

    @property
    def is_baseline(self) -> bool:
        return self.sweep is not None and self.sweep.baseline == self.arm_number

    @property
    def learner(self) -> str | None:
        return self.settings.get("learner._target_")

    @cached_property
    def spec(self) -> ReportSpec:
        return (
            spec_of_run(dotted_path(self.learner), self.folder)
            if self.learner and self.folder
            else ReportSpec()
        )

    @property
    def starts(self) -> list[record.Start]:
        return self.info.starts if self.info else []

    @property
    def started(self) -> str:
        return self.starts[0].time if self.starts else ""

    @property
    def score(self) -> float | None:
        return self.evaluation.get(SCORE) if self.is_finished else None

    @cached_property
    def final_values(self) -> dict[str, Any]:
        return {f"eval/{key}": value for key, value in self.evaluation.items()} | self.summary

    def series(self, metric: str) -> tuple[np.ndarray, np.ndarray]:
        """The steps at which a metric was logged, and its values."""
        if metric not in self.metrics:
            return np.empty(0), np.empty(0)
        logged = np.isfinite(self.metrics[metric])
        return self.metrics[STEP][logged], self.metrics[metric][logged]

    def last(self, metric: str) -> float | None:
        values = self.series(metric)[1]
        return float(values[-1]) if len(values) else None

    def final(self, key: str) -> Any:
        """An entry of its evaluation or its summary, or else the last value that was logged."""
        return self.evaluation.get(key, self.final_values.get(key, self.last(key)))
