"""Charts of what runs have logged and measured, with a line for each arm."""

import math

import numpy as np

from twenty48.learners.report_spec import MetricSpec
from twenty48.reports.arms import Arm
from twenty48.reports.chart_types import Lines, Series
from twenty48.reports.folders import SECONDS, Run
from twenty48.reports.metrics import CURVE, TRAIN_SCORE
from twenty48.reports.published import published_for
from twenty48.reports.tables import tile_rates
from twenty48.reports.text import plain

Colours = dict[Arm, str]

_CURVE_POINTS = 150


def learning_curves(arms: Colours, references: dict[str, float]) -> dict[str, Lines]:
    score = MetricSpec(key=CURVE, title="Score in training")
    stars = [
        Series(arm.label, colour, "published", [theirs.steps], [theirs.values[TRAIN_SCORE]])
        for arm, colour in arms.items()
        if (theirs := published_for(arm)) and TRAIN_SCORE in theirs.values
    ]
    by_steps, by_time = _curves(arms, score) + stars, _curves(arms, score, by_time=True)
    return {
        "curves": Lines("Score by steps", _unit(arms), score.title, by_steps, references=references),
        "curves_by_time": Lines(
            "Score by time", "Seconds of training", score.title, by_time, references=references
        ),
    }


def chart(arms: Colours, metric: MetricSpec) -> Lines:
    title = plain(metric.title)
    if metric.chart == "reliability":
        series = _reliability(arms, metric.key)
        return Lines(title, "Confidence", "Agreement", series, percent=True, diagonal=True)
    is_log, is_share = metric.chart == "log", metric.chart == "percent"
    return Lines(title, _unit(arms), title, _curves(arms, metric), log_y=is_log, percent=is_share)


def tiles(arms: Colours) -> Lines:
    rates = tile_rates([arm for arm in arms if arm.scores])
    series = [
        Series(arm.label, arms[arm], "joined", range(len(row)), np.array([*row.values()], float))
        for arm, row in rates.items()
    ]
    ticks = {float(i): str(tile) for row in rates.values() for i, tile in enumerate(row)}
    title = "Games that reach each tile"
    return Lines(title, "Tile", title, series, ticks, percent=True)


def _unit(arms: Colours) -> str:
    units = {arm.runs[0].info.unit for arm in arms}
    return units.pop() if len(units) == 1 else "Steps"


def _curves(arms: Colours, metric: MetricSpec, *, by_time: bool = False) -> list[Series]:
    series = []
    for arm, colour in arms.items():
        runs = [run for run in arm.runs if run.last(metric.key) is not None]
        runs = [run for run in runs if run.result.status != "failed"] or runs
        if not runs:
            continue
        steps = np.unique(np.concatenate([run.series(metric.key)[0] for run in runs]))
        steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), _CURVE_POINTS)).round().astype(int)]
        values = _at(steps, runs, metric.key).clip(metric.floor, math.inf)
        if metric.noise and np.nanmax(np.abs(values)) < metric.noise:
            continue
        # Seeds are aligned by step on either axis: aligned by time, the mean would jump as each one ends.
        x = np.nanmean(_at(steps, runs, SECONDS), axis=0) if by_time else steps
        band = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        series.append(Series(arm.label, colour, "curve", x, np.nanmean(values, axis=0), band))
    return series


def _at(steps: np.ndarray, runs: list[Run], key: str) -> np.ndarray:
    """[runs, steps] values of a metric, NaN where a run has not come so far."""
    return np.array([np.interp(steps, *run.series(key), left=np.nan, right=np.nan) for run in runs])


def _reliability(arms: Colours, key: str) -> list[Series]:
    """The summary has `count`, `confidence` and `accuracy` under the key, each with a number for each bin."""
    series = []
    for arm, colour in arms.items():
        if not (runs := [run for run in arm.finished if run.final(f"{key}/count")]):
            continue
        count, confidence, accuracy = (
            np.nan_to_num(np.array([run.final(f"{key}/{part}") for run in runs], float))
            for part in ("count", "confidence", "accuracy")
        )
        used = count.any(axis=0)
        x, y = (np.average(each[:, used], axis=0, weights=count[:, used]) for each in (confidence, accuracy))
        series.append(Series(arm.label, colour, "joined", x, y))
    return series
