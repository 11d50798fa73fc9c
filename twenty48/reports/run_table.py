"""A row for each run: results.csv, and `Results.runs`."""

from typing import Any

from twenty48.core.settings import flatten
from twenty48.reports.arms import swept_keys, varying_keys
from twenty48.reports.comparison import Comparison
from twenty48.reports.folders import Run
from twenty48.reports.metrics import training_columns
from twenty48.reports.text import csv_text, setting_text

FIRST_COLUMNS = ("exp", "seed", "budget", "steps", "score_mean")


def run_rows(comparison: Comparison) -> dict[Run, dict[str, Any]]:
    factors, varying, rows = swept_keys(comparison.arms), varying_keys(comparison.arms), {}
    for arm in comparison.arms:
        for run in arm.runs:
            first = run.info.exp, run.info.seed, run.result.budget, run.steps, run.score
            summary = flatten({"final": run.result.summary}, "/")
            # Of two columns with one name, the earlier stands.
            row = rows[run] = dict(zip(FIRST_COLUMNS, first, strict=True))
            for columns in (
                {"arm": arm.label} | {key: arm.value(key) for key in factors},
                {"status": run.result.status, "train_seconds": run.result.train_seconds},
                {name: run.final(metric.key) for name, metric in training_columns(run.spec).items()},
                {key: arm.value(key) for key in varying if key != "code"} | run.result.evaluation,
                {key: value for key, value in summary.items() if not isinstance(value, list)},
                {comparison.metric.name: comparison.metric.of(run)},
                {"code": run.info.code, "id": run.info.id, "notes": run.info.notes},
            ):
                row |= {name: value for name, value in columns.items() if name not in row}
    return rows


def results_csv(comparison: Comparison) -> str:
    rows = run_rows(comparison).values()
    columns = dict.fromkeys([*FIRST_COLUMNS, *(name for row in rows for name in row)])
    return csv_text([columns, *([_rounded(row.get(name)) for name in columns] for row in rows)])


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return setting_text(value)
    return float(f"{value:.10g}") if isinstance(value, float) else value
