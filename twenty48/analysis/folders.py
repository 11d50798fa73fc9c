"""Finding run folders and reading them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from twenty48 import record
from twenty48.analysis.diagnosis import Finding, diagnose
from twenty48.errors import InputError

STEP = "global_step"
SECONDS = "train_seconds"


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    info: record.RunInfo
    result: record.Result
    metrics: dict[str, np.ndarray]  # one column for each name, NaN in the rows that lack it
    findings: list[Finding]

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


def find_folders(roots: Iterable[Path]) -> list[Path]:
    """The run folders at or below these folders, each once."""
    found: dict[Path, Path] = {}
    visited: set[Path] = set()
    for root in roots:
        if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises on over-long names)
            raise InputError(f"{root} is not a folder")
        for name, children, files in os.walk(root, followlinks=True):
            real = Path(name).resolve()
            if is_run := record.RUN in files or record.RESULT in files:
                found.setdefault(real, Path(name))
            children[:] = [] if is_run or real in visited else sorted(children)
            visited.add(real)
    return list(found.values())


def read_runs(roots: list[Path]) -> tuple[list[Run], list[str]]:
    """The runs below these folders, and a message for each file that could not be read."""
    runs, faults = [], []
    for folder in find_folders(roots):
        try:
            info, result = record.read_info(folder), record.read_result(folder)
        except InputError as error:
            faults.append(f"Left out: {error}")
            continue
        try:
            rows = record.read_metrics(folder)
            metrics, findings = _columns(rows), diagnose(rows, info.settings.get("steps") or result.steps)
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            faults.append(f"No curves: {folder / record.METRICS} is damaged")
            metrics, findings = {}, []
        runs.append(Run(folder, info, result, metrics, findings))
    if not runs:
        raise InputError(faults[0] if faults else f"no runs in {', '.join(map(str, roots))}")
    return runs, faults


def _columns(rows: list[dict[str, float]]) -> dict[str, np.ndarray]:
    rows = sorted(rows, key=lambda row: float(row[STEP]))
    return {name: np.array([row.get(name) for row in rows], float) for name in set().union(*rows)}
