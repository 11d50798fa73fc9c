"""What each chart shows. figures.py draws charts for Markdown, and the page draws them with Plotly."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from twenty48.evaluation.scores import t_interval
from twenty48.reports.arms import Arm
from twenty48.reports.comparison import Comparison
from twenty48.reports.folders import SECONDS, Run
from twenty48.reports.published import published_for
from twenty48.reports.tables import tile_rates

# Okabe and Ito's colours, which colour-blind readers can tell apart, then some of Paul Tol's.
COLOURS = [
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255"),
    *("#999933", "#332288", "#44aa99", "#aa4499", "#8c613c", "#117733", "#ee6677", "#888888"),
]
_CURVE_POINTS = 150

Numbers = Sequence[float] | np.ndarray


class Series(NamedTuple):
    arm: Arm
    # A curve has a band along y, and a mean has an interval along x.
    style: Literal["curve", "points", "joined", "mean", "published"]
    x: Numbers
    y: Numbers
    bounds: tuple[Numbers, Numbers] | None = None
    names: Sequence[str] = ()  # of the points


class Chart(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    x_ticks: Sequence[str] = ()  # names for the positions 0, 1, 2…
    y_ticks: Sequence[str] = ()
    log_y: bool = False
    percent: bool = False  # y is a share
    guide: Literal["zero", "diagonal"] | None = None


class Figure(NamedTuple):
    title: str
    caption: str
    charts: list[Chart]


def drawn_arms(comparison: Comparison) -> dict[Arm, str]:
    """The arms to draw, with their colours. If colours run short: the baseline and the best of the rest."""
    ranked = sorted(
        comparison.arms, key=lambda arm: (arm is not comparison.baseline, -(arm.mean(_score) or 0))
    )[: len(COLOURS)]
    return dict(zip((arm for arm in comparison.arms if arm in ranked), COLOURS, strict=False))


def all_figures(comparison: Comparison) -> dict[str, Figure]:
    """The figures that have anything to show, by file name."""
    arms = list(drawn_arms(comparison))
    scored = [arm for arm in arms if arm.scores]
    critics, students = (
        [a for a in arms if a.logs(name)] for name in ("train/approx_kl", "heldout/agreement")
    )
    rest = [arm for arm in arms if arm not in (*critics, *students)]
    learning = sorted(
        {name for arm in rest for run in arm.runs for name in run.metrics if name.startswith("train/")}
    )
    others = arms if arms != students else []  # students alone have their curves in "cost"
    bands = "Lines are means over seeds, and bands run from the lowest seed to the highest."
    figures = {
        "scores": Figure(
            "Scores and differences",
            "Dots are seeds. Diamonds are means, with 95% intervals over seeds.",
            [_scores(scored), _differences(comparison, scored)],
        ),
        "curves": Figure(
            "Learning curves",
            bands + " A star is a published figure." * any(map(published_for, arms)),
            [
                _with_published(_curves(others, "play/score", "Score by steps", "Score in training")),
                _curves(others, "play/score", "Score by time", "Score in training", by_time=True),
            ],
        ),
        "cost": Figure(
            "Students' scores and their cost",
            f"{bands} Dots are the seeds' final evaluations.",
            [_cost(students, by_time=False), _cost(students, by_time=True)],
        ),
        "tiles": Figure("Tiles reached", "In the evaluation games.", [_tiles(scored)]),
        "critic": Figure(
            "Critic health",
            "Explained variance can be compared between arms. Value loss is in each arm's own reward units.",
            [
                _curves(critics, "train/explained_variance", "Explained variance", floor=-1),
                _curves(critics, "train/value_loss", "Value loss")._replace(log_y=True),
                _curves(critics, "train/entropy", "Entropy", "Nats"),
                _curves(critics, "train/approx_kl", "KL of an update", "Nats")._replace(log_y=True),
                _curves(critics, "train/critic_grad_norm", "Critic's gradient", "Norm")._replace(log_y=True),
                _curves(critics, "train/actor_grad_norm", "Actor's gradient", "Norm")._replace(log_y=True),
            ],
        ),
        "training": Figure("Training", bands, [_curves(rest, name, name) for name in learning[:6]]),
        "calibration": Figure(
            "Agreement and calibration",
            "A student on the diagonal agrees with its teacher as often as it expects to. Seeds are pooled.",
            [
                _curves(students, "heldout/agreement", "Agreement on held-out boards")._replace(percent=True),
                _curves(students, "heldout/ece", "Calibration error on held-out boards", "ECE"),
                _reliability(students, "heldout", "Reliability on held-out boards"),
                _reliability(students, "own", "Reliability on its own boards"),
            ],
        ),
    }
    return {
        name: figure._replace(charts=charts)
        for name, figure in figures.items()
        if (charts := [chart for chart in figure.charts if chart.series])
    }


def _score(run: Run) -> float | None:
    return run.score


def _seed_names(arm: Arm) -> list[str]:
    return [f"seed {run.info.seed}" for run in arm.finished]


def _mean(arm: Arm, row: int, mean: float, interval: tuple[float, float] | None) -> Series:
    return Series(arm, "mean", [mean], [row], ([interval[0]], [interval[1]]) if interval else None)


def _scores(arms: list[Arm]) -> Chart:
    series = []
    for row, arm in enumerate(arms):
        series.append(
            Series(arm, "points", arm.scores, [row + 0.22] * len(arm.scores), names=_seed_names(arm))
        )
        series.append(_mean(arm, row, float(np.mean(arm.scores)), t_interval(arm.scores)))
    return Chart("Final score", "Mean score of greedy games", "", series, y_ticks=[a.label for a in arms])


def _differences(comparison: Comparison, arms: list[Arm]) -> Chart:
    series = [
        _mean(arm, row, difference.mean, difference.interval)
        for row, arm in enumerate(arms)
        if (difference := comparison.differences.get(arm))
    ]
    labels = [arm.label for arm in arms]
    return Chart("Difference from the baseline", "Points", "", series, y_ticks=labels, guide="zero")


def _step_name(arms: list[Arm]) -> str:
    names = {arm.runs[0].info.unit for arm in arms}
    return names.pop() if len(names) == 1 else "Steps"


def _curves(
    arms: list[Arm], metric: str, title: str, unit: str = "", *, by_time: bool = False, floor: float = -np.inf
) -> Chart:
    """`floor` clips early outliers that would flatten the rest."""
    series = []
    for arm in arms:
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
        series.append(Series(arm, "curve", x, np.nanmean(values, axis=0), band))
    return Chart(title, "Seconds of training" if by_time else _step_name(arms), unit, series)


def _at(steps: np.ndarray, runs: list[Run], metric: str) -> np.ndarray:
    """[runs, steps] values of a metric, NaN where a run has not come so far."""
    return np.array([np.interp(steps, *run.series(metric), left=np.nan, right=np.nan) for run in runs])


def _with_published(chart: Chart) -> Chart:
    stars = [
        Series(arm, "published", [theirs.steps], [theirs.training_score], names=["published"])
        for arm, *_ in chart.series
        if (theirs := published_for(arm)) and theirs.training_score
    ]
    return chart._replace(series=chart.series + stars)


def _tiles(arms: list[Arm]) -> Chart:
    rates = tile_rates(arms)
    columns = np.array(list(rates.values()), float)
    series = [Series(arm, "joined", range(len(rates)), columns[:, i]) for i, arm in enumerate(arms) if rates]
    return Chart("Games that reach each tile", "Tile", "", series, x_ticks=[*map(str, rates)], percent=True)


def _cost(arms: list[Arm], *, by_time: bool) -> Chart:
    title = f"Score against {'compute' if by_time else 'samples'}"
    chart = _curves(arms, "play/score", title, "Mean score of greedy games", by_time=by_time)
    final = [
        Series(arm, "points", costs, arm.scores, names=_seed_names(arm))
        for arm in arms
        if (costs := [run.result.train_seconds if by_time else run.steps for run in arm.finished])
    ]
    return chart._replace(series=chart.series + final)


def _reliability(arms: list[Arm], boards: str, title: str) -> Chart:
    series = []
    for arm in arms:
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
        series.append(Series(arm, "joined", x, y, names=[f"{n:,.0f} boards" for n in total[total > 0]]))
    return Chart(title, "Confidence", "Agreement", series, percent=True, guide="diagonal")
