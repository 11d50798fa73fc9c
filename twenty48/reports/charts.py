"""A report's figures. Those of training are here, with a line for each arm."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from twenty48.learners.report_spec import MetricSpec
from twenty48.reports.arms import Arm, by_spec, grouped, unit_of
from twenty48.reports.comparison import Comparison
from twenty48.reports.comparison_charts import comparison_figures, drawn_arms, selection
from twenty48.reports.conditions import what_time_counts
from twenty48.reports.drawing import Chart, Figure, Lines, Series
from twenty48.reports.judge_charts import judge_figures
from twenty48.reports.metrics import TRAIN_SCORE, learning_curve
from twenty48.reports.published import published_for
from twenty48.reports.references import reference_scores
from twenty48.reports.run import GREEDY_SCORE, SECONDS, STEP, TRAINING_SCORE, Run
from twenty48.reports.tables import reached_tiles
from twenty48.reports.text import file_word, listed, plain, unused_name

Colours = dict[Arm, str]

_MOST_UNDECLARED = 6  # charts
_CURVE_POINTS = 150
_BANDS = "Lines are means over seeds, and bands are their 95% confidence intervals."


def all_figures(comparison: Comparison) -> dict[str, Figure]:
    """The figures that have anything to show. No two charts have the same name."""
    if not (arms := drawn_arms(comparison)):
        return {}
    figures: dict[str, Figure] = {}
    taken: set[str] = set()
    for name, figure in (
        *comparison_figures(comparison),
        ("curves", _learning_curves(comparison, arms)),
        ("logged", _asked_for(comparison, arms)),
        ("tiles", _tiles(arms)),
        *judge_figures(arms),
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


def _learning_curves(comparison: Comparison, arms: Colours) -> Figure:
    """Curves share a chart only if their games are the same, and are played in the same way."""
    main = learning_curve(comparison.runs)
    charts: dict[str, Lines] = {}
    wanted = [("curves", main, False), ("curves_by_time", main, True)]
    wanted += [("training_score", TRAINING_SCORE, False)] if main == GREEDY_SCORE else []
    for name, key, by_time in wanted:
        logged = [arm for arm in arms if any(key in run.metrics for run in arm.runs)]
        groups = grouped(logged, lambda arm: _curve_group(comparison, arm, key))  # noqa: B023 (it runs at once)
        for group in groups:
            chart = _score_chart({arm: arms[arm] for arm in group}, key, by_time=by_time)
            charts[unused_name(name, charts)] = chart
    caption = _BANDS + selection(comparison, len(arms))
    if lacking := [arm.label for arm in arms if all(GREEDY_SCORE not in run.metrics for run in arm.runs)]:
        who = "These runs" if len(lacking) == len(arms) else f"The runs of {listed(lacking)}"
        caption += f" {who} have no curve of evaluations during training."
    if any(TRAINING_SCORE in run.metrics for run in comparison.runs):
        caption += (
            " A training score is of the games that a learner trains on, which it may not play greedily."
        )
    if timed := [arm for arm in arms if arm.runs[0].series(SECONDS)[0].size]:
        caption += f" {what_time_counts(timed)}"
    if any(series.style == "published" for chart in charts.values() for series in chart.series):
        caption += " A star is a published figure."
    return Figure("Learning curves", plain(caption), {**charts})


def _curve_group(comparison: Comparison, arm: Arm, key: str) -> tuple[str, str | None]:
    return str(arm.trained_on or comparison.game), arm.learner if key == TRAINING_SCORE else None


def _score_chart(arms: Colours, key: str, *, by_time: bool) -> Lines:
    first = max(arms, key=lambda arm: bool(arm.settings))
    title = "Greedy score" if all(arm.settings for arm in arms) else "Mean score"
    title = title if key == GREEDY_SCORE else "Training score"
    title += f" on {first.trained_on}" if any(arm.trained_on != arm.game for arm in arms) else ""
    series = _curves(arms, MetricSpec(key=key, title=title), by_time=by_time)
    if by_time:
        return Lines(
            f"{title} by time", "Seconds of training", title, series, reference_scores(first.trained_on)
        )
    series += [
        Series(arm.label, colour, "published", [theirs.steps], [theirs.values[TRAIN_SCORE]])
        for arm, colour in arms.items()
        if key == TRAINING_SCORE and (theirs := published_for(arm)) and TRAIN_SCORE in theirs.values
    ]
    return Lines(f"{title} by steps", unit_of(arms), title, series, reference_scores(first.trained_on))


def _asked_for(comparison: Comparison, arms: Colours) -> Figure:
    """The metrics of `charts=`, and the curve of the one that is compared."""
    compared = {comparison.metric.key} - {GREEDY_SCORE, TRAINING_SCORE, SECONDS}
    keys = dict.fromkeys([*compared, *comparison.context.charts])
    charts: dict[str, Chart] = {}
    for key in keys:
        is_score = key.startswith(("play/", "eval/"))
        for group in grouped(arms, lambda arm: _curve_group(comparison, arm, key) if is_score else None):  # noqa: B023
            chart = _chart({arm: arms[arm] for arm in group}, MetricSpec(key=key, title=key))
            charts[unused_name(f"logged_{file_word(key)}", charts)] = chart
    return Figure("Logged metrics", _BANDS, charts)


def _tiles(arms: Colours) -> Figure:
    tiles, title = reached_tiles([*arms]), "Games that reach each tile"
    rates = {arm: np.array([arm.final(tile.key) for tile in tiles], float) for arm in arms if arm.finished}
    known = [arm for arm in rates if np.isfinite(rates[arm]).any()]
    series = [Series(arm.label, arms[arm], "joined", range(len(tiles)), rates[arm]) for arm in known]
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
        needed = [metric.key, SECONDS] if by_time else [metric.key]
        runs = [run for run in arm.runs if all(run.last(key) is not None for key in needed)]
        if not (runs := [run for run in runs if run.status != "failed"] or runs):
            continue
        # Seeds are aligned by what ends them, on either axis. Otherwise the mean would jump as each one ends.
        along = SECONDS if "seconds" in arm.settings else STEP
        places = _common_places(runs, along, metric.key)
        values = _at(places, runs, along, metric.key).clip(metric.floor, math.inf)
        if metric.noise and np.nanmax(np.abs(values)) < metric.noise:
            continue
        x = _mean_and_reach(_at(places, runs, along, SECONDS if by_time else STEP))[0]
        mean, reach = _mean_and_reach(values)
        series.append(Series(arm.label, colour, "curve", x, mean, (mean - reach, mean + reach)))
    return series


def _logged(run: Run, along: str, key: str) -> tuple[np.ndarray, np.ndarray]:
    known = np.isfinite(run.metrics[along]) & np.isfinite(run.metrics[key])
    return run.metrics[along][known], run.metrics[key][known]


def _common_places(runs: list[Run], along: str, key: str) -> np.ndarray:
    """Where any run has logged the key, within the stretch that all finished runs span."""
    logged = {run: _logged(run, along, key)[0] for run in runs}
    places = np.unique(np.concatenate([*logged.values()]))
    spans = [each for run, each in logged.items() if run.is_finished] or [places]
    common = places[(max(each[0] for each in spans) <= places) & (places <= min(each[-1] for each in spans))]
    places = common if len(common) else places
    return places[np.linspace(0, len(places) - 1, min(len(places), _CURVE_POINTS)).round().astype(int)]


def _at(places: np.ndarray, runs: list[Run], along: str, key: str) -> np.ndarray:
    """[runs, places] values of a metric, NaN where a run has not come so far."""
    return np.array([np.interp(places, *_logged(run, along, key), left=np.nan, right=np.nan) for run in runs])


def _mean_and_reach(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means of the columns, and half the width of their 95% t intervals. One seed gives NaN for that."""
    seeds = np.isfinite(values).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=0) / seeds
        variance = np.nansum((values - mean) ** 2, axis=0) / (seeds - 1)
        return mean, special.stdtrit(seeds - 1, 0.975) * np.sqrt(variance / seeds)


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
