"""A row for each run: results.csv, and `Results.runs`."""

from typing import Any

from twenty48.reports.arms import swept_keys, varying_keys
from twenty48.reports.comparison import Comparison
from twenty48.reports.metrics import training_columns
from twenty48.reports.run import Run
from twenty48.reports.text import csv_text, setting_text

FIRST_COLUMNS = ("exp", "seed", "budget", "steps", "score_mean")


def run_rows(*comparisons: Comparison) -> dict[Run, dict[str, Any]]:
    arms, metric = [arm for each in comparisons for arm in each.arms], comparisons[0].metric
    factors, varying, rows = swept_keys(arms), varying_keys(arms), {}
    for arm, game in ((arm, each.game) for each in comparisons for arm in each.arms):
        for run in arm.runs:
            first = run.exp, run.seed, run.budget, run.steps, run.score
            # Of two columns with one name, the earlier stands.
            row = rows[run] = dict(zip(FIRST_COLUMNS, first, strict=True))
            for columns in (
                {"arm": arm.label} | ({"game": game} if game else {}),
                {key: arm.value(key) for key in factors},
                {"status": run.status} if run.info else {},
                {key: value for key, value in run.summary.items() if not key.startswith("final/")},
                {name: run.final(each.key) for name, each in training_columns(run.spec).items() if run.info},
                {key: arm.value(key) for key in varying if key != "code"} if run.info else {},
                run.evaluation,
                {key: value for key, value in run.summary.items() if not isinstance(value, list)},
                {metric.name: metric.of(run)},
                run.info.model_dump(include={"code", "id", "notes"}) if run.info else {"table": run.table},
            ):
                row |= {name: value for name, value in columns.items() if name not in row}
    return rows


def results_csv(*comparisons: Comparison) -> str:
    rows = run_rows(*comparisons).values()
    columns = dict.fromkeys([*FIRST_COLUMNS, *(name for row in rows for name in row)])
    return csv_text([columns, *([_rounded(row.get(name)) for name in columns] for row in rows)])


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return setting_text(value)
    return float(f"{value:.10g}") if isinstance(value, float) else value
