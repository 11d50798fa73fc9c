"""Putting together what the arms' learners declare: see learners/report_spec.py."""

from collections.abc import Container, Iterable
from itertools import count

from twenty48.learners.report_spec import MetricSpec, ReportSpec
from twenty48.reports.arms import Arm
from twenty48.reports.metrics import CURVE, TRAIN_SCORE


def grouped_by_spec(arms: Iterable[Arm]) -> list[tuple[ReportSpec, list[Arm]]]:
    groups: dict[str, list[Arm]] = {}
    for arm in arms:
        groups.setdefault(arm.runs[0].spec.model_dump_json(), []).append(arm)
    return [(group[0].runs[0].spec, group) for group in groups.values()]


def training_columns(arms: Iterable[Arm]) -> dict[str, MetricSpec]:
    """The metrics whose last values are in results.csv, by their columns there."""
    columns = {TRAIN_SCORE: MetricSpec(key=CURVE, title="Training score", format=",.0f")}
    for spec, _ in grouped_by_spec(arms):
        for name in spec.columns:
            if spec.metrics[name].key not in (metric.key for metric in columns.values()):
                columns[unused_name(name, columns)] = spec.metrics[name]
    return columns


def unused_name(name: str, taken: Container[str]) -> str:
    """Two learners may choose the same name, or one that the report uses itself."""
    if name not in taken:
        return name
    return next(f"{name}_{number}" for number in count(2) if f"{name}_{number}" not in taken)
