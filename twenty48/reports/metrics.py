"""The number that each run gives to a comparison: `metric=`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import number_or_text
from twenty48.evaluation.scores import REPORTED_TILES
from twenty48.learners.report_spec import MetricSpec, ReportSpec
from twenty48.reports.folders import SECONDS, Run
from twenty48.reports.text import listed

SCORE, CURVE = "score_mean", "play/score"
TRAIN_SCORE = "train_score"  # the curve's last value
_FORMS = "auc, auc:LOGGED, steps_to:SCORE, seconds_to:SCORE"

# From the columns of games.csv, a number for each game whose mean has the same luck as a metric.
PerGame = Callable[[Mapping[str, np.ndarray]], np.ndarray]


def _best_game(games: Mapping[str, np.ndarray]) -> np.ndarray:
    """The best score is that of one game, and varies about as much as one game does."""
    return (games["score"] == games["score"].max()) * games["score"].std() * len(games["score"])


def _reached(tile: int) -> PerGame:
    return lambda games: games["max_tile"] >= tile


_EVALUATED: dict[str, tuple[str, PerGame | None]] = {
    SCORE: ("mean score", lambda games: games["score"]),
    # A median varies as a mean of 2/π times the games does.
    "score_median": ("median score", lambda games: games["score"] * np.sqrt(np.pi / 2)),
    "score_best": ("best score", _best_game),
    "moves_mean": ("mean length", lambda games: games["moves"]),
    "fixed_order_share": ("share of moves in one fixed order", None),
    **{f"tile_{tile}": (f"share that reach {tile}", _reached(tile)) for tile in REPORTED_TILES},
}


class Metric(NamedTuple):
    name: str
    title: str  # as a noun, in lower case
    value: Callable[[Run], float | None]
    better: int = 0  # 1 if more is better, -1 if less is, and 0 if that is not known
    in_games: bool = False  # it comes from the evaluation
    per_game: PerGame | None = None
    cut_short: Callable[[Run], bool] = lambda run: False  # the true value lies beyond the run's end

    def of(self, run: Run) -> float | None:
        value = self.value(run) if run.score is not None else None
        return float(value) if isinstance(value, int | float) else None

    def by_seed(self, runs: Iterable[Run]) -> dict[int, float]:
        return {run.info.seed: value for run in runs if (value := self.of(run)) is not None}


def parse_metric(name: str, specs: Sequence[ReportSpec] = ()) -> Metric:
    """Whether a learner logs a name with a slash is known only once it has run."""
    name = name.strip()
    if (key := name.removeprefix("eval/")) in _EVALUATED:
        title, per_game = _EVALUATED[key]
        better = -1 if key == "fixed_order_share" else 1
        return Metric(key, title, lambda run: run.result.evaluation.get(key), better, True, per_game)
    form, _, argument = name.partition(":")
    if name == SECONDS:
        return Metric(name, "seconds of training", lambda run: run.result.train_seconds, -1)
    if form == "auc":
        curve, better = _key_and_direction(argument or CURVE, specs)
        return Metric(name, f"mean of {curve} over training", lambda run: _area(run, curve), better)
    if form in ("steps_to", "seconds_to"):
        return _time_to(name, form.removesuffix("_to"), number_or_text(argument))
    key, better = _key_and_direction(name, specs)
    title = key if key.startswith("final/") else f"last {key}"
    return Metric(name, title, lambda run: run.final(key), better)


def training_columns(spec: ReportSpec) -> dict[str, MetricSpec]:
    """The metrics of a learner whose last values are in results.csv, by their columns there."""
    score = MetricSpec(key=CURVE, title="Training score", format=",.0f")
    return {TRAIN_SCORE: score} | {name: spec.metrics[name] for name in spec.columns}


def is_ours(name: str, spec: ReportSpec) -> bool:
    """False for a name that only a user's learner could log, and that is far likelier a slip."""
    known = (*_EVALUATED, *spec.metrics, TRAIN_SCORE, SECONDS, "speed", "auc")
    return name in known or "/" in name or name.startswith(("auc:", "steps_to:", "seconds_to:"))


def unknown_metric(name: str, runs: Iterable[Run] = ()) -> InputError:
    logged = sorted({each for run in runs for each in run.metrics if "tile" not in each and "/" in each})
    names = listed([SCORE, "score_median", "tile_2048", SECONDS, *logged], 20)
    return InputError(f"metric={name} is no number of these runs: choose from {names}, or {_FORMS}")


def _key_and_direction(name: str, specs: Sequence[ReportSpec]) -> tuple[str, int]:
    """A learner can give a metric a short name, and say which way is better."""
    for spec in specs:
        for short_name, metric in spec.metrics.items():
            if name in (short_name, metric.key):
                return metric.key, {"higher": 1, "lower": -1, None: 0}[metric.better]
    key = CURVE if name == TRAIN_SCORE else name
    return key, 1 if key.startswith("play/") or key == "speed" else 0


def _area(run: Run, curve: str) -> float | None:
    """The area under the curve, over the steps that it spans."""
    steps, values = run.series(curve)
    if len(steps) < 2 or steps[0] == steps[-1]:
        return run.last(curve)
    return float(np.trapezoid(values, steps) / (steps[-1] - steps[0]))


def _time_to(name: str, unit: str, score: float | str) -> Metric:
    if isinstance(score, str):
        raise InputError(f"metric={name}: give the score to reach, as in {unit}_to:5000")

    def reached(run: Run) -> np.ndarray:
        steps, scores = run.series(CURVE)
        return steps[scores >= score]

    def value(run: Run) -> float | None:
        if run.last(CURVE) is None:
            return None
        step = next(iter(reached(run)), run.steps)
        return float(step if unit == "steps" else np.interp(step, *run.series(SECONDS)))

    title = f"{unit} until {CURVE} reaches {score:,.0f}"
    return Metric(name, title, value, -1, cut_short=lambda run: not len(reached(run)))
