"""Runs as pandas frames, their comparison, and their report."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from twenty48.core.errors import InputError
from twenty48.core.trust import trusting
from twenty48.reports import statistics
from twenty48.reports.comparison import Comparison, compare_runs, verdict
from twenty48.reports.documents import run_rows
from twenty48.reports.folders import Run, read_runs
from twenty48.storage.study import Study

if TYPE_CHECKING:
    import pandas as pd


class Results:
    """What some runs had reached when they were read."""

    def __init__(self, runs: list[Run], notes: list[str], trusted: str | Sequence[str] = ()) -> None:
        self._runs, self._notes, self._trusted = runs, notes, trusted

    @classmethod
    def of_studies(cls, studies: Sequence[Study], trusted: Sequence[str]) -> Results:
        return cls(*read_runs([], studies), trusted)

    def comparison(self, baseline: str | None = None) -> Comparison:
        return compare_runs(self._runs, self._notes, baseline, strict=True)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run: the columns of results.csv, and its `folder`."""
        import pandas as pd

        comparison = self.comparison()
        folders = [str(run.folder) for run in comparison.runs]
        return pd.DataFrame(run_rows(comparison)).assign(folder=folders)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each logged step of each run. `id` leads to its row in `runs`."""
        import pandas as pd

        frames = [
            pd.DataFrame(
                {
                    "arm": arm.label,
                    "seed": run.info.seed,
                    "id": run.info.id,
                    **dict(sorted(run.metrics.items())),
                }
            )
            for arm in self.comparison().arms
            for run in arm.runs
            if run.metrics
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["arm", "seed", "id"])

    def compare(self, baseline: str | None = None, metric: str = "score_mean") -> pd.DataFrame:
        """A row for each arm but the baseline. `metric` is a column of `runs`."""
        import pandas as pd

        base = self.comparison(baseline).baseline
        finished = self.runs[self.runs["status"] == "finished"]
        if metric not in finished.select_dtypes("number"):
            raise InputError(f"metric={metric}: choose from {', '.join(finished.select_dtypes('number'))}")
        samples = {
            arm: [*values]
            for arm, values in finished.dropna(subset=metric).groupby("arm", sort=False)[metric]
        }
        if not base or not (reference := samples.pop(base.label, None)):
            raise InputError(f"the baseline has no finished run with {metric}")
        rows = [
            (
                arm,
                found.mean,
                *(found.interval or (None, None)),
                found.outcome,
                found.p,
                len(samples[arm]),
                base.label,
            )
            for arm, found in zip(samples, statistics.compare([*samples.values()], reference), strict=True)
        ]
        return pd.DataFrame(
            rows, columns=["arm", "difference", "low", "high", "verdict", "p", "seeds", "baseline"]
        )

    def report(
        self,
        out: str | PathLike[str],
        baseline: str | None = None,
        *,
        publish: str | PathLike[str] | None = None,
        replay_seconds: float = 10,
    ) -> None:
        """Print the report, and write its files into `out`."""
        from twenty48.reports.report import write_report

        with trusting(self._trusted):
            target = Path(publish).expanduser() if publish else None
            write_report(self.comparison(baseline), Path(out).expanduser(), target, replay_seconds)

    def __repr__(self) -> str:
        return "\n".join(verdict(self.comparison()))
