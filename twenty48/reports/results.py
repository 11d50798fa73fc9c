"""Runs as pandas frames, their comparison, and their report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from twenty48.core.errors import InputError
from twenty48.core.settings import Margin, Settings, Text, checked
from twenty48.core.trust import trusting
from twenty48.reports.comparison import Comparison, Outcome
from twenty48.reports.folders import Run, read_runs
from twenty48.reports.metrics import unknown_metric
from twenty48.reports.run_table import run_rows
from twenty48.reports.verdict import verdict
from twenty48.storage.study import Study

if TYPE_CHECKING:
    import pandas as pd


class _Question(Settings):
    baseline: Text | None
    metric: Text | None
    margin: Margin | None


class Results:
    """What some runs had reached when they were read."""

    def __init__(self, runs: list[Run], notes: list[str], trusted: str | Sequence[str] = ()) -> None:
        self._runs, self._notes, self._trusted = runs, notes, trusted

    @classmethod
    def of_studies(cls, studies: Sequence[Study], trusted: Sequence[str]) -> Results:
        return cls(*read_runs([], studies), trusted)

    def comparison(
        self, baseline: str | None = None, metric: str | None = None, margin: float | None = None
    ) -> Comparison:
        self._refuse_edits()
        asked = checked(_Question, {"baseline": baseline, "metric": metric, "margin": margin})
        comparison = Comparison(self._runs, self._notes, asked.baseline, asked.metric, asked.margin)
        if comparison.lacks_metric:
            raise unknown_metric(comparison.metric.name, comparison.runs)
        return comparison

    @cached_property
    def as_recorded(self) -> Comparison:
        """Also where the sweep's metric was a slip."""
        return Comparison(self._runs, self._notes)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run: the columns of results.csv, and its `folder`."""
        return self._rows()

    def _rows(self) -> pd.DataFrame:
        import pandas as pd

        rows = [row | {"folder": str(run.folder)} for run, row in run_rows(self.as_recorded).items()]
        # These have no arm, so that grouping by arm never pools them with the runs that replaced them.
        rows += [
            {"status": "replaced", "score_mean": run.score, "steps": run.steps, "folder": str(run.folder)}
            | run.info.model_dump(include={"exp", "seed", "code", "id"})
            for run in self._runs
            if run.replaced
        ]
        return pd.DataFrame(rows)

    def _refuse_edits(self) -> None:
        """Verdicts come from the folders. New columns and another order are harmless."""
        if "runs" not in vars(self):
            return
        read = self._rows().sort_values("folder", ignore_index=True)
        if not self.runs.reindex(columns=read.columns).sort_values("folder", ignore_index=True).equals(read):
            raise InputError(
                "`runs` has been edited, but verdicts come from the runs' folders. "
                "To compare only some runs, read those: twenty48.results(*kept['folder'])"
            )

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each logged step of each run. `id` leads to its row in `runs`."""
        import pandas as pd

        frames = [
            pd.DataFrame({"arm": arm.label, "seed": run.info.seed, "id": run.info.id} | run.metrics)
            for arm in self.as_recorded.arms
            for run in arm.runs
            if run.metrics
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["arm", "seed", "id"])

    def compare(
        self, baseline: str | None = None, metric: str | None = None, margin: float | None = None
    ) -> pd.DataFrame:
        """A row for each arm but the baseline. What is not given is as the sweep had it."""
        comparison = self.comparison(baseline, metric, margin)
        if not comparison.judges_arms:
            raise InputError("these arms are a grid: use effects(), or name a baseline= to compare them with")
        if not comparison.baseline:
            raise InputError(verdict(comparison).lines()[0])
        return _frame(comparison.differences.values(), "arm", "difference", "baseline")

    def effects(
        self, baseline: str | None = None, metric: str | None = None, margin: float | None = None
    ) -> pd.DataFrame:
        """A row for each main effect and two-way interaction. The baseline's levels are the references."""
        comparison = self.comparison(baseline, metric, margin)
        if not comparison.effects and comparison.scored[1:]:
            raise InputError("these arms are no grid, in which factors change one at a time: use compare()")
        return _frame(comparison.effects.values(), "term", "effect", "against")

    def report(
        self,
        out: str | PathLike[str],
        baseline: str | None = None,
        metric: str | None = None,
        margin: float | None = None,
        *,
        publish: str | PathLike[str] | None = None,
        replay_seconds: float = 10,
    ) -> None:
        """Print the report, and write its files into `out`."""
        from twenty48.reports.report import write_report

        comparison = self.comparison(baseline, metric, margin)
        target = Path(publish).expanduser() if publish else None
        with trusting(self._trusted):
            write_report(comparison, Path(out).expanduser(), target, replay_seconds)

    def __repr__(self) -> str:
        return "\n".join(verdict(self.as_recorded).lines())


def _frame(outcomes: Iterable[Outcome], name: str, value: str, against: str) -> pd.DataFrame:
    import pandas as pd

    rows = []
    for each in outcomes:
        judged = each.value, *(each.interval or (None, None)), each.verdict, each.withheld, each.p, each.seeds
        rows.append([each.name, *judged, each.seeds_needed, each.minutes_needed, each.against])
    judged_names = value, "low", "high", "verdict", "withheld", "p", "seeds"
    return pd.DataFrame(rows, columns=[name, *judged_names, "more_seeds", "more_minutes", against])
