"""Finding run folders and reading them."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.names import dotted_path
from twenty48.core.settings import flatten
from twenty48.learners.report_spec import ReportSpec, spec_of_run
from twenty48.reports.code_versions import code_versions
from twenty48.reports.text import counted
from twenty48.storage import record
from twenty48.storage.study import STUDY, Choice, Study, SweepRecord, read_study
from twenty48.storage.upload import read_upload

STEP = "global_step"
SECONDS = "train_seconds"


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    info: record.RunInfo
    result: record.Result
    metrics: dict[str, np.ndarray]  # one column for each name, NaN in the rows that lack it
    url: str | None = None  # in W&B
    code: str = ""  # its version of the code, among the runs that were read with it
    sweep: SweepRecord | None = None  # the one that lists it
    arm_number: int = 0  # in that sweep
    replaced: bool = False  # its study has trained its arm anew, so no comparison counts it

    @property
    def choices(self) -> list[Choice]:
        return self.sweep.arms[self.arm_number].choices if self.sweep else [{"exp": self.info.exp}]

    @property
    def is_baseline(self) -> bool:
        return self.sweep is not None and self.sweep.baseline == self.arm_number

    @cached_property
    def spec(self) -> ReportSpec:
        return spec_of_run(dotted_path(self.info.settings["learner._target_"]), self.folder)

    @cached_property
    def final_values(self) -> dict[str, Any]:
        """Its evaluation and its learner's summary, as eval/KEY and final/KEY."""
        return flatten({"eval": self.result.evaluation, "final": self.result.summary}, "/")

    @property
    def settings(self) -> dict[str, Any]:
        """What it has in common with the other seeds of its arm."""
        info = self.info
        return record.with_recipes(info.settings, info.inputs) | info.eval.settings | {"code": self.code}

    @property
    def score(self) -> float | None:
        return self.result.score_mean if self.result.status == "finished" else None

    @property
    def started(self) -> str:
        return self.info.starts[0].time if self.info.starts else ""

    @property
    def steps(self) -> int:
        """While a run trains, its metrics are ahead of its result."""
        return self.result.steps if self.result.status == "finished" else int(self.last(STEP) or 0)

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
        return self.final_values.get(key, self.last(key))


def find_folders(roots: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The folders of the runs, and of the studies, at or below these folders, each once."""
    runs: list[Path] = []
    studies: list[Path] = []
    visited: set[Path] = set()
    for root in roots:
        if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises on over-long names)
            raise InputError(f"{root} is not a folder")
        for name, children, files in os.walk(root, followlinks=True):
            real = Path(name).resolve()
            is_run = record.RUN in files or record.RESULT in files
            children[:] = [] if is_run or real in visited else sorted(children)
            if real not in visited and (is_run or STUDY in files):
                (runs if is_run else studies).append(Path(name))
            visited.add(real)
    return runs, studies


def read_runs(roots: Sequence[Path], studies: Sequence[Study] = ()) -> tuple[list[Run], list[str]]:
    """The runs below these folders and in these studies, and a message for what could not be read."""
    faults: list[str] = []
    folders, study_folders = find_folders(roots)
    studies = list(studies)
    for folder in study_folders:
        try:
            studies.append(read_study(folder))
        except InputError as error:
            faults.append(f"Left out: {error}")
    listed = {run for study in studies for run in study.runs}
    begun = {run for run in listed if (run / record.RESULT).exists()}
    if absent := len(listed) - len(begun):
        faults.append(f"Skipped {counted(absent, 'run')} whose folders are missing.")
    read = cache(lambda folder: _read_run(folder, faults))
    runs = [
        _as_listed(run, study, sweep, number)
        for study in studies
        for sweep in study.sweeps
        for number, arm in enumerate(sweep.arms)
        for folder in arm.runs.values()
        if folder in begun and (run := read(folder))
    ]
    accounted = {run.resolve() for run in [*begun, *(run for study in studies for run in study.trials)]}
    replaced = {run.resolve() for study in studies for run in study.replaced} - accounted
    accounted |= replaced
    runs += [run for folder in folders if folder.resolve() not in accounted and (run := read(folder))]
    runs += [
        replace(run, replaced=True)
        for folder in sorted(replaced)
        if (folder / record.RESULT).exists() and (run := read(folder))
    ]
    if not runs:
        raise InputError(faults[0] if faults else f"no runs in {', '.join(map(str, roots))}")
    versions = code_versions([run.info for run in runs])
    return [replace(run, code=code) for run, code in zip(runs, versions, strict=True)], faults


def _read_run(folder: Path, faults: list[str]) -> Run | None:
    try:
        info, result = record.read_info(folder), record.read_result(folder)
    except InputError as error:
        faults.append(f"Left out: {error}")
        return None
    try:
        metrics = _columns(record.read_metrics(folder))
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        faults.append(f"No curves: {folder / record.METRICS} is damaged")
        metrics = {}
    if result.evaluations:
        info = info.model_copy(update={"eval": [*result.evaluations.values()][-1].eval})
    url = None
    with suppress(InputError):
        url = upload.url if (upload := read_upload(folder)) else None
    return Run(folder, info, result, metrics, url)


def _as_listed(run: Run, study: Study, sweep: SweepRecord, number: int) -> Run:
    """The run under the study's names, and with the evaluation that the study asked for."""
    arm = sweep.arms[number]
    exp = arm.choices[0]["exp"]
    names = {
        "exp": exp,
        "notes": arm.notes,
        "eval": arm.eval,
        "inputs": run.info.inputs if arm.inputs is None else arm.inputs,
        "study": study.name,
        "baseline": sweep.baseline_name,
        "question": study.question,
    }
    changes: dict[str, Any] = {"exp": exp, "budget": arm.budget}
    if scores := run.result.evaluations.get(arm.eval.name):
        changes |= {"score_mean": scores.summary["score_mean"], "evaluation": scores.summary}
    elif run.result.evaluations:
        status = "failed" if run.result.error else "interrupted"
        changes |= {"score_mean": None, "evaluation": {}, "status": status}
    info, result = run.info.model_copy(update=names), run.result.model_copy(update=changes)
    return replace(run, info=info, result=result, sweep=sweep, arm_number=number)


def _columns(rows: list[dict[str, float]]) -> dict[str, np.ndarray]:
    rows = sorted(rows, key=lambda row: float(row[STEP]))
    return {name: np.array([row.get(name) for row in rows], float) for name in sorted(set().union(*rows))}
