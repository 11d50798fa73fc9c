"""A report's figures. Those of training are here, with a line for each arm."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from twenty48.evaluation.baselines import FixedOrderAgent, RandomAgent
from twenty48.evaluation.games import play_games
from twenty48.learners.report_spec import MetricSpec
from twenty48.reports.arms import Arm, by_spec, unit_of
from twenty48.reports.comparison import Comparison
from twenty48.reports.comparison_charts import comparison_figures, drawn_arms, selection
from twenty48.reports.drawing import Chart, Figure, Lines, Series
from twenty48.reports.folders import SECONDS, Run
from twenty48.reports.metrics import CURVE, TRAIN_SCORE
from twenty48.reports.published import published_for
from twenty48.reports.tables import reached_tiles
from twenty48.reports.text import plain, unused_name

Colours = dict[Arm, str]

_MOST_UNDECLARED = 6  # charts
_REFERENCE_GAMES = 1000
_CURVE_POINTS = 150
_BANDS = "Lines are means over seeds, and bands run from the lowest seed to the highest."


def all_figures(comparison: Comparison) -> dict[str, Figure]:
    """The figures that have anything to show. No two charts have the same name."""
    if not (arms := drawn_arms(comparison)):
        return {}
    references = _reference_scores(comparison.runs[0].info.eval.first_seed)
    figures: dict[str, Figure] = {}
    taken: set[str] = set()
    for name, figure in (
        *comparison_figures(comparison, references),
        ("curves", _learning_curves(arms, references, _BANDS + selection(comparison, len(arms)))),
        ("tiles", _tiles(arms)),
        *_declared(arms),
    ):
        charts = {}
        for file, chart in figure.charts.items():
            if not isinstance(chart, Lines) or chart.series:
                taken.add(file := unused_name(file, taken))
                charts[file] = chart
        if charts:
            figures[unused_name(name, figures)] = figure._replace(charts=charts)
    return figures


@cache
def _reference_scores(first_seed: int) -> dict[str, float]:
    """What agents score that have learnt nothing."""
    seeds = first_seed + np.arange(_REFERENCE_GAMES)
    agents = {"random play": RandomAgent(), "fixed order of moves": FixedOrderAgent()}
    return {name: float(play_games(agent, seeds).score.mean()) for name, agent in agents.items()}


def _learning_curves(arms: Colours, references: dict[str, float], caption: str) -> Figure:
    score = MetricSpec(key=CURVE, title="Score in training")
    stars = [
        Series(arm.label, colour, "published", [theirs.steps], [theirs.values[TRAIN_SCORE]])
        for arm, colour in arms.items()
        if (theirs := published_for(arm)) and TRAIN_SCORE in theirs.values
    ]
    if stars:
        caption += " A star is a published figure."
    by_steps = Lines("Score by steps", unit_of(arms), score.title, _curves(arms, score) + stars, references)
    timed = _curves(arms, score, by_time=True)
    by_time = Lines("Score by time", "Seconds of training", score.title, timed, references)
    return Figure("Learning curves", caption, {"curves": by_steps, "curves_by_time": by_time})


def _tiles(arms: Colours) -> Figure:
    tiles, title = reached_tiles([*arms]), "Games that reach each tile"
    rates = {arm: np.array([arm.final(tile.key) for tile in tiles], float) for arm in arms if arm.scores}
    series = [Series(arm.label, arms[arm], "joined", range(len(tiles)), rates[arm]) for arm in rates if tiles]
    ticks = {float(place): tile.title for place, tile in enumerate(tiles)}
    chart = Lines(title, "Tile", title, series, y_scale="percent", x_ticks=ticks)
    return Figure("Tiles reached", "In the evaluation games.", {"tiles": chart})


def _declared(arms: Colours) -> Iterator[tuple[str, Figure]]:
    """Learners that declare no figure share one, of what they log as train/*."""
    for spec, group in by_spec(arms):
        colours = {arm: arms[arm] for arm in group}
        for name, section in spec.figures.items():
            charts = {each: _chart(colours, spec.metrics[each]) for each in section.metrics}
            yield name, Figure(plain(section.title), plain(section.caption), charts, declared=True)
    rest = {arm: colour for arm, colour in arms.items() if not arm.runs[0].spec.figures}
    keys = {key for arm in rest for run in arm.runs for key in run.metrics if key.startswith("train/")}
    charts = {
        f"training_{number}": _chart(rest, MetricSpec(key=key, title=key))
        for number, key in enumerate(sorted(keys)[:_MOST_UNDECLARED], 1)
    }
    yield "training", Figure("Training", _BANDS, charts, declared=True)


def _chart(arms: Colours, metric: MetricSpec) -> Chart:
    title = plain(metric.title)
    if metric.chart == "reliability":
        return Lines(title, "Confidence", "Agreement", _reliability(arms, metric.key), y_scale=metric.chart)
    return Lines(title, unit_of(arms), title, _curves(arms, metric), y_scale=metric.chart)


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
