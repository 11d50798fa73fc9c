"""A row for each run: results.csv, and `Results.runs`."""

import csv
import io
from typing import Any

from twenty48.core.settings import flatten
from twenty48.reports.arms import varying_keys
from twenty48.reports.comparison import Comparison
from twenty48.reports.declared import training_columns
from twenty48.reports.text import setting_text, spreadsheet

FIRST_COLUMNS = ("exp", "seed", "budget", "steps", "score_mean")


def run_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """All have the same keys."""
    arms, training = comparison.arms, training_columns(comparison.arms)
    typed = dict.fromkeys(key for arm in arms for key in arm.typed)
    factors = [key for key in typed if len({arm.shown(key) for arm in arms}) > 1]
    keys = [*factors, *varying_keys(arms)]
    rows = []
    for arm in arms:
        for run in arm.runs:
            summary = flatten({"final": run.result.summary}, "/")
            row = {key: arm.value(key) for key in keys} | run.result.evaluation
            row |= {key: value for key, value in summary.items() if not isinstance(value, list)}
            row |= {column: run.final(metric.key) for column, metric in training.items()}
            row |= {
                comparison.metric.name: comparison.metric.of(run),
                "exp": run.info.exp,
                "seed": run.info.seed,
                "budget": run.result.budget,
                "steps": run.steps,
                "score_mean": run.score,
                "arm": arm.label,
                "status": run.result.status,
                "train_seconds": run.result.train_seconds,
                "code": run.info.code,
                "id": run.info.id,
                "notes": run.info.notes,
            }
            rows.append(row)
    leading = [*FIRST_COLUMNS, "arm", *factors, "status", "train_seconds", *training]
    columns = dict.fromkeys([*leading, *(column for row in rows for column in row)])
    return [{column: row.get(column) for column in columns} for row in rows]


def results_csv(comparison: Comparison) -> str:
    rows = run_rows(comparison)
    text = io.StringIO()
    lines = [[*rows[0]] if rows else FIRST_COLUMNS, *(map(_rounded, row.values()) for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(spreadsheet, line) for line in lines)
    return text.getvalue()


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return setting_text(value)
    return float(f"{value:.10g}") if isinstance(value, float) else value
