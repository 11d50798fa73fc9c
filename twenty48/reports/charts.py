"""Which charts a report has, and those of training."""

import numpy as np

from twenty48.reports import answer_charts
from twenty48.reports.arms import Arm
from twenty48.reports.chart_types import Chart, Figure, Forest, Lines, Series
from twenty48.reports.comparison import Comparison
from twenty48.reports.folders import SECONDS, Run
from twenty48.reports.metrics import CURVE
from twenty48.reports.published import published_for
from twenty48.reports.references import reference_scores
from twenty48.reports.tables import tile_rates
from twenty48.reports.text import plain

# Okabe and Ito's colours, which colour-blind readers can tell apart, and one of Paul Tol's.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255"]
_CURVE_POINTS = 150
_MOST_OTHER_METRICS = 6

Coloured = dict[Arm, str]


def leading_arms(comparison: Comparison, count: int) -> list[Arm]:
    """All the arms in their order or, if they are too many, the baseline and the best of the rest."""
    sign = comparison.metric.better or 1

    def rank(arm: Arm) -> tuple[bool, float]:
        return arm is not comparison.baseline, -sign * comparison.estimate(
            arm
        ).value if arm in comparison.values else np.inf

    leading = set(sorted(comparison.arms, key=rank)[:count])
    return [arm for arm in comparison.arms if arm in leading]


def drawn_arms(comparison: Comparison) -> Coloured:
    return dict(zip(leading_arms(comparison, len(COLOURS)), COLOURS, strict=False))


def all_figures(comparison: Comparison) -> dict[str, Figure]:
    """The figures that have anything to show."""
    arms = drawn_arms(comparison)
    critics, students = (
        {arm: colour for arm, colour in arms.items() if arm.logs(name)}
        for name in ("train/approx_kl", "heldout/agreement")
    )
    rest = {arm: colour for arm, colour in arms.items() if arm not in critics | students}
    learning = sorted(
        {name for arm in rest for run in arm.runs for name in run.metrics if name.startswith("train/")}
    )
    rows = [arm for arm in leading_arms(comparison, answer_charts.MOST_ROWS) if arm in comparison.values]
    levels = reference_scores(comparison.runs[0].info.eval) if arms else None
    if_scores = levels if comparison.metric.name in ("score_mean", "train_score", CURVE, "auc") else None
    some_rows, some_curves = (
        f" Of {len(comparison.arms)} arms, these are the baseline and the best others."
        * (count < len(comparison.arms))
        for count in (answer_charts.MOST_ROWS, len(COLOURS))
    )
    bands = "Lines are means over seeds, and bands run from the lowest seed to the highest." + some_curves
    margin = " The shaded band is the margin." * bool(comparison.analysis.margin)
    figures = {
        "effects": Figure(
            "Effects", f"With 95% intervals that hold together.{margin}", answer_charts.effects(comparison)
        ),
        "responses": Figure(
            "Responses",
            "Means over the other factors. Bars are 95% intervals.",
            answer_charts.responses(comparison, if_scores),
        ),
        "scores": Figure(
            "Arms",
            "Dots are seeds. Diamonds are means, with 95% "
            f"intervals.{margin * comparison.judges_arms}{some_rows}",
            {
                "scores": answer_charts.estimates(
                    comparison, rows, arms if not some_curves else {}, if_scores
                ),
                "differences": answer_charts.differences(comparison, rows),
            },
        ),
        "curves": Figure(
            "Learning curves",
            bands + " A star is a published figure." * any(map(published_for, arms)),
            {
                "curves": _with_published(
                    _curves(arms, CURVE, "Score by steps", "Score in training"), arms
                )._replace(references=levels),
                "curves_by_time": _curves(
                    arms, CURVE, "Score by time", "Score in training", by_time=True
                )._replace(references=levels),
            },
        ),
        "tiles": Figure("Tiles reached", "In the evaluation games.", {"tiles": _tiles(arms)}),
        "critic": Figure(
            "Critic health",
            "Explained variance can be compared between arms. Value loss is in each arm's own reward units.",
            {
                "explained_variance": _curves(
                    critics, "train/explained_variance", "Explained variance", floor=-1
                ),
                "value_loss": _curves(critics, "train/value_loss", "Value loss")._replace(log_y=True),
                "entropy": _curves(critics, "train/entropy", "Entropy", "Entropy, in nats"),
                "kl": _curves(critics, "train/approx_kl", "KL of an update")._replace(log_y=True),
                "critic_gradient": _curves(
                    critics, "train/critic_grad_norm", "Norm of the critic's gradient"
                )._replace(log_y=True),
                "actor_gradient": _curves(
                    critics, "train/actor_grad_norm", "Norm of the actor's gradient"
                )._replace(log_y=True),
            },
        ),
        "training": Figure(
            "Training",
            bands,
            {
                f"training_{i}": _curves(rest, name, plain(name))
                for i, name in enumerate(learning[:_MOST_OTHER_METRICS], 1)
            },
        ),
        "calibration": Figure(
            "Agreement and calibration",
            "A student on the diagonal agrees with its teacher as often as it expects to. Seeds are pooled.",
            {
                "agreement": _curves(students, "heldout/agreement", "Agreement on held-out boards")._replace(
                    percent=True
                ),
                "ece": _curves(students, "heldout/ece", "Calibration error on held-out boards", "ECE"),
                "reliability": _reliability(students, "heldout", "Reliability on held-out boards"),
                "reliability_own": _reliability(students, "own", "Reliability on its own boards"),
            },
        ),
    }
    return {
        name: figure._replace(charts=charts)
        for name, figure in figures.items()
        if (charts := {file: chart for file, chart in figure.charts.items() if _has_content(chart)})
    }


def _has_content(chart: Chart) -> bool:
    return (
        bool(chart.series)
        if isinstance(chart, Lines)
        else bool(chart.rows)
        if isinstance(chart, Forest)
        else True
    )


def _step_name(arms: Coloured) -> str:
    names = {arm.runs[0].info.unit for arm in arms}
    return names.pop() if len(names) == 1 else "Steps"


def _curves(
    arms: Coloured, metric: str, title: str, unit: str = "", *, by_time: bool = False, floor: float = -np.inf
) -> Lines:
    """`floor` clips early outliers that would flatten the rest."""
    series = []
    for arm, colour in arms.items():
        runs = [run for run in arm.runs if run.last(metric) is not None]
        runs = [run for run in runs if run.result.status != "failed"] or runs
        if not runs:
            continue
        steps = np.unique(np.concatenate([run.series(metric)[0] for run in runs]))
        steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), _CURVE_POINTS)).round().astype(int)]
        values = _at(steps, runs, metric).clip(min=floor)
        # Seeds are aligned by step on either axis: aligned by time, the mean would jump as each one ends.
        x = np.nanmean(_at(steps, runs, SECONDS), axis=0) if by_time else steps
        band = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        series.append(Series(arm.label, colour, "curve", x, np.nanmean(values, axis=0), band))
    return Lines(title, "Seconds of training" if by_time else _step_name(arms), unit, series)


def _at(steps: np.ndarray, runs: list[Run], metric: str) -> np.ndarray:
    """[runs, steps] values of a metric, NaN where a run has not come so far."""
    return np.array([np.interp(steps, *run.series(metric), left=np.nan, right=np.nan) for run in runs])


def _with_published(chart: Lines, arms: Coloured) -> Lines:
    stars = [
        Series(arm.label, colour, "published", [theirs.steps], [theirs.training_score])
        for arm, colour in arms.items()
        if (theirs := published_for(arm)) and theirs.training_score
    ]
    return chart._replace(series=chart.series + stars)


def _tiles(arms: Coloured) -> Lines:
    rates = tile_rates(scored := [arm for arm in arms if arm.scores])
    columns = np.array(list(rates.values()), float)
    series = [
        Series(arm.label, arms[arm], "joined", range(len(rates)), columns[:, i])
        for i, arm in enumerate(scored)
        if rates
    ]
    ticks = {float(i): str(tile) for i, tile in enumerate(rates)}
    return Lines("Games that reach each tile", "Tile", "", series, ticks, percent=True)


def _reliability(arms: Coloured, boards: str, title: str) -> Lines:
    series = []
    for arm, colour in arms.items():
        tables = [
            t for run in arm.finished if (t := (run.result.summary.get(boards) or {}).get("reliability"))
        ]
        if not tables:
            continue
        count, confidence, accuracy = (
            np.nan_to_num(np.array([table[key] for table in tables], float))
            for key in ("count", "confidence", "accuracy")
        )
        total = count.sum(axis=0)
        x, y = (
            (count * values).sum(axis=0)[total > 0] / total[total > 0] for values in (confidence, accuracy)
        )
        series.append(Series(arm.label, colour, "joined", x, y))
    return Lines(title, "Confidence", "Agreement", series, percent=True, diagonal=True)
