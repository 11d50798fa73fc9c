"""Runs as pandas frames, their comparison, and their report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.core.trust import trusting
from twenty48.reports.across_games import AcrossGames
from twenty48.reports.comparison import Comparison, Outcome
from twenty48.reports.folders import read_runs
from twenty48.reports.metrics import unknown_metric
from twenty48.reports.options import ReportOptions
from twenty48.reports.question import compare_runs
from twenty48.reports.run import Run
from twenty48.reports.run_table import run_rows
from twenty48.reports.verdict import verdict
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

    def comparisons(self, **question: Any) -> list[Comparison]:
        """One for each game. The keywords are those of a `ReportOptions`."""
        self._refuse_edits()
        found = compare_runs(self._runs, self._notes, checked(ReportOptions, question))
        if any(each.lacks_metric for each in found) and not any(each.values for each in found):
            raise unknown_metric(found[0].metric.name, self._runs)
        return found

    def comparison(
        self, baseline: str | None = None, metric: str | None = None, margin: float | None = None
    ) -> Comparison:
        """For runs of one game."""
        (only,) = self.comparisons(baseline=baseline, metric=metric, margin=margin)
        return only

    @cached_property
    def as_recorded(self) -> list[Comparison]:
        """Also where the sweep's metric was a slip."""
        return compare_runs(self._runs, self._notes, ReportOptions())

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run: the columns of results.csv, and its `folder`."""
        return self._rows()

    def _rows(self) -> pd.DataFrame:
        import pandas as pd

        rows = [
            row | {"folder": run.folder and str(run.folder)}
            for run, row in run_rows(*self.as_recorded).items()
        ]
        # These have no arm, so that grouping by arm never pools them with the runs that replaced them.
        rows += [
            {"status": "replaced", "score_mean": run.score, "steps": run.steps, "folder": str(run.folder)}
            | run.info.model_dump(include={"exp", "seed", "code", "id"})
            for run in self._runs
            if run.replaced and run.info
        ]
        return pd.DataFrame(rows)

    def _refuse_edits(self) -> None:
        """Verdicts come from the folders. New columns and another order are harmless."""
        if "runs" not in vars(self):
            return
        read = self._rows()
        frames = read, self.runs.reindex(columns=read.columns)
        before, now = (sorted(each.to_csv(index=False).splitlines()) for each in frames)
        if now != before:
            raise InputError(
                "`runs` has been edited, but verdicts come from the runs' folders. "
                "To compare only some runs, read those: twenty48.results(*kept['folder']), "
                "or compare the table as it is: twenty48.compare(kept)"
            )

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each logged step of each run. `id` leads to its row in `runs`."""
        import pandas as pd

        frames = [
            pd.DataFrame(
                {"arm": arm.label, "seed": run.seed, "id": run.info and run.info.id}
                | ({"game": each.game} if self.as_recorded[1:] else {})
                | run.metrics
            )
            for each in self.as_recorded
            for arm in each.arms
            for run in arm.runs
            if run.metrics
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["arm", "seed", "id"])

    def compare(
        self, baseline: str | None = None, metric: str | None = None, margin: float | None = None
    ) -> pd.DataFrame:
        """A row for each arm but the baseline, in each game. What is not given is as the sweep had it."""
        found = self.comparisons(baseline=baseline, metric=metric, margin=margin)
        if not all(each.judges_arms for each in found):
            raise InputError("these arms are a grid: use effects(), or name a baseline= to compare them with")
        if not any(each.baseline for each in found):
            raise InputError(verdict(*found).lines()[0])
        return _frame(
            {each.game: each.differences.values() for each in found}, "arm", "difference", "baseline"
        )

    def effects(
        self, baseline: str | None = None, metric: str | None = None, margin: float | None = None
    ) -> pd.DataFrame:
        """A row for each main effect and two-way interaction. The baseline's levels are the references."""
        found = self.comparisons(baseline=baseline, metric=metric, margin=margin)
        if any(each.scored[1:] and not each.effects for each in found):
            raise InputError("these arms are no grid, in which factors change one at a time: use compare()")
        return _frame({each.game: each.effects.values() for each in found}, "term", "effect", "against")

    def across_games(self, baseline: str | None = None, metric: str | None = None) -> pd.DataFrame:
        """Each arm's interquartile mean of normalised scores, and its difference from the baseline's."""
        import pandas as pd

        across = AcrossGames(self.comparisons(baseline=baseline, metric=metric))
        if across.obstacle:
            raise InputError(f"there is no summary across games, because {across.obstacle}")
        gains = {
            label: (each.value, *(each.interval() or (None, None))) for label, each in across.gains.items()
        }
        rows = [(label, mean, *gains.get(label, [None] * 3)) for label, mean in across.means.items()]
        return pd.DataFrame(rows, columns=["arm", "interquartile_mean", "difference", "low", "high"])

    def report(
        self,
        out: str | PathLike[str],
        baseline: str | None = None,
        metric: str | None = None,
        margin: float | None = None,
        *,
        names: Mapping[str, str] | None = None,
        charts: str | Sequence[str] = (),
        publish: str | PathLike[str] | None = None,
        replay_seconds: float = 10,
    ) -> None:
        """Print the report, and write its files into `out`."""
        from twenty48.reports.report import write_report

        found = self.comparisons(baseline=baseline, metric=metric, margin=margin, names=names, charts=charts)
        target = Path(publish).expanduser() if publish else None
        with trusting(self._trusted):
            write_report(found, Path(out).expanduser(), target, replay_seconds)

    def __repr__(self) -> str:
        return "\n".join(verdict(*self.as_recorded).lines())


def _frame(by_game: dict[str, Iterable[Outcome]], name: str, value: str, against: str) -> pd.DataFrame:
    import pandas as pd

    rows = []
    for game, outcomes in by_game.items():
        for each in outcomes:
            judged = (
                each.value,
                *(each.interval or (None, None)),
                each.verdict,
                each.withheld,
                each.p,
                each.seeds,
            )
            rows.append([game, each.name, *judged, each.seeds_needed, each.minutes_needed, each.against])
    judged_names = value, "low", "high", "verdict", "withheld", "p", "seeds"
    frame = pd.DataFrame(rows, columns=["game", name, *judged_names, "more_seeds", "more_minutes", against])
    return frame if len(by_game) > 1 else frame.drop(columns="game")
