"""Finding run folders and reading them."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from twenty48.storage.study import STUDY, Analysis, Member, Study, read_study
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
    typed: dict[str, str] = field(default_factory=dict)  # the overrides that asked for it
    analysis: Analysis | None = None
    is_baseline: bool = False
    position: float = math.inf  # in its study

    @cached_property
    def spec(self) -> ReportSpec:
        return spec_of_run(dotted_path(self.info.settings["learner._target_"]), self.folder)

    @cached_property
    def final_values(self) -> dict[str, Any]:
        """Its evaluation and its learner's summary, as eval/KEY and final/KEY."""
        return flatten({"eval": self.result.evaluation, "final": self.result.summary}, "/")

    @property
    def settings(self) -> dict[str, Any]:
        """With how it was scored, and its code."""
        played = self.info.eval
        extra = {"eval.games": played.games, "eval.first_seed": played.first_seed, "code": self.code}
        return self.info.settings | extra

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
    asked = [(member, study) for study in studies for member in study.members]
    begun = [(member, study) for member, study in asked if (member.run / record.RESULT).exists()]
    if absent := len(asked) - len(begun):
        faults.append(f"Left out: {counted(absent, 'run')} that never began, or that runs/ holds no more.")
    read = cache(lambda folder: _read_run(folder, faults))
    members = {member.run.resolve() for member, _ in begun} | {
        run.resolve() for study in studies for run in study.replaced
    }
    runs = [
        _as_member(run, member, study, i)
        for i, (member, study) in enumerate(begun)
        if (run := read(member.run))
    ]
    runs += [run for folder in folders if folder.resolve() not in members and (run := read(folder))]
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


def _as_member(run: Run, member: Member, study: Study, position: int) -> Run:
    """The run under the study's names, and with the evaluation that the study asked for."""
    names = {"exp": member.exp, "notes": member.notes, "eval": member.eval, "study": study.name}
    info = run.info.model_copy(update=names | {"baseline": study.baseline, "question": study.question})
    changes: dict[str, Any] = {"exp": member.exp, "budget": member.budget}
    if scores := run.result.evaluations.get(member.eval.name):
        changes |= {"score_mean": scores.summary["score_mean"], "evaluation": scores.summary}
    elif run.result.evaluations:
        changes |= {
            "score_mean": None,
            "evaluation": {},
            "status": "failed" if run.result.error else "interrupted",
        }
    run = replace(run, info=info, result=run.result.model_copy(update=changes), typed=member.typed)
    return replace(
        run, analysis=study.sweeps.get(member.sweep or ""), is_baseline=member.is_baseline, position=position
    )


def _columns(rows: list[dict[str, float]]) -> dict[str, np.ndarray]:
    rows = sorted(rows, key=lambda row: float(row[STEP]))
    return {name: np.array([row.get(name) for row in rows], float) for name in set().union(*rows)}
