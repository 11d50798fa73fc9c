"""Which figures a report has, and which arms they show."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from twenty48.evaluation.baselines import FixedOrderAgent, RandomAgent
from twenty48.evaluation.games import play_games
from twenty48.learners.report_spec import MetricSpec
from twenty48.reports import comparison_charts, training_charts
from twenty48.reports.arms import Arm
from twenty48.reports.chart_types import Figure
from twenty48.reports.comparison import Comparison
from twenty48.reports.declared import grouped_by_spec, unused_name
from twenty48.reports.metrics import CURVE, SCORE, TRAIN_SCORE
from twenty48.reports.published import published_for
from twenty48.reports.text import plain
from twenty48.reports.training_charts import Colours

# Okabe and Ito's colours, which colour-blind readers can tell apart, and one of Paul Tol's.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255"]
_MOST_UNDECLARED = 6  # charts
_REFERENCE_GAMES = 1000
_BANDS = "Lines are means over seeds, and bands run from the lowest seed to the highest."


def drawn_arms(comparison: Comparison) -> Colours:
    return dict(zip(_leading_arms(comparison, len(_COLOURS)), _COLOURS, strict=False))


def all_figures(comparison: Comparison) -> dict[str, Figure]:
    """The figures that have anything to show. No two charts have the same name."""
    arms = drawn_arms(comparison)
    if not arms:
        return {}
    references = _reference_scores(comparison.runs[0].info.eval.first_seed)
    figures: dict[str, Figure] = {}
    taken: set[str] = set()
    for name, figure in (
        *_of_the_comparison(comparison, arms, references),
        *_of_every_learner(comparison, arms, references),
        *_declared(arms),
    ):
        charts = {}
        for file, chart in figure.charts.items():
            if not chart.is_empty:
                taken.add(file := unused_name(file, taken))
                charts[file] = chart
        if charts:
            figures[unused_name(name, figures)] = figure._replace(charts=charts)
    return figures


def _of_the_comparison(
    comparison: Comparison, colours: Colours, references: dict[str, float]
) -> Iterator[tuple[str, Figure]]:
    if comparison.metric.name not in (SCORE, TRAIN_SCORE, CURVE, "auc"):
        references = {}
    margin = " The shaded band is the margin." if comparison.analysis.margin else ""
    caption = f"With 95% intervals that hold together.{margin}"
    yield "effects", Figure("Effects", caption, comparison_charts.effects(comparison))

    caption = "Means over the other factors. Bars are 95% intervals."
    yield "responses", Figure("Responses", caption, comparison_charts.responses(comparison, references))

    arms = [arm for arm in _leading_arms(comparison, comparison_charts.MOST_ROWS) if arm in comparison.values]
    if len(colours) < len(comparison.arms):
        colours = {}
    charts = {"scores": comparison_charts.estimates(comparison, arms, colours, references)}
    caption = "Dots are seeds. Diamonds are means, with 95% intervals."
    if comparison.judges_arms:
        charts["differences"] = comparison_charts.differences(comparison, arms)
        caption += margin
    yield "scores", Figure("Arms", caption + _selection(comparison, comparison_charts.MOST_ROWS), charts)


def _of_every_learner(
    comparison: Comparison, arms: Colours, references: dict[str, float]
) -> Iterator[tuple[str, Figure]]:
    caption = _BANDS + _selection(comparison, len(arms))
    if any(map(published_for, arms)):
        caption += " A star is a published figure."
    yield "curves", Figure("Learning curves", caption, training_charts.learning_curves(arms, references))
    yield "tiles", Figure("Tiles reached", "In the evaluation games.", {"tiles": training_charts.tiles(arms)})


def _declared(arms: Colours) -> Iterator[tuple[str, Figure]]:
    """Learners that declare no figure share one, of what they log as train/*."""
    for spec, group in grouped_by_spec(arms):
        colours = {arm: arms[arm] for arm in group}
        for name, section in spec.figures.items():
            charts = {each: training_charts.chart(colours, spec.metrics[each]) for each in section.metrics}
            yield name, Figure(plain(section.title), plain(section.caption), charts, declared=True)
    rest = {arm: colour for arm, colour in arms.items() if not arm.runs[0].spec.figures}
    keys = sorted(
        {key for arm in rest for run in arm.runs for key in run.metrics if key.startswith("train/")}
    )
    charts = {
        f"training_{number}": training_charts.chart(rest, MetricSpec(key=key, title=key))
        for number, key in enumerate(keys[:_MOST_UNDECLARED], 1)
    }
    yield "training", Figure("Training", _BANDS, charts, declared=True)


def _leading_arms(comparison: Comparison, count: int) -> list[Arm]:
    """All the arms in their order or, if they are too many, the baseline and the best of the rest."""

    def merit(arm: Arm) -> float:
        if arm is comparison.baseline:
            return math.inf
        if arm not in comparison.values:
            return -math.inf
        return (comparison.metric.better or 1) * comparison.estimate(arm).value

    leading = set(sorted(comparison.arms, key=merit, reverse=True)[:count])
    return [arm for arm in comparison.arms if arm in leading]


def _selection(comparison: Comparison, shown: int) -> str:
    if len(comparison.arms) <= shown:
        return ""
    return f" Of {len(comparison.arms)} arms, these are the baseline and the best others."


@cache
def _reference_scores(first_seed: int) -> dict[str, float]:
    """What agents score that have learnt nothing."""
    seeds = first_seed + np.arange(_REFERENCE_GAMES)
    agents = {"random play": RandomAgent(), "fixed order of moves": FixedOrderAgent()}
    return {name: float(play_games(agent, seeds).score.mean()) for name, agent in agents.items()}
