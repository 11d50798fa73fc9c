"""The number that each run gives to a comparison: `metric=`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import parse_number
from twenty48.evaluation.scores import REPORTED_TILES
from twenty48.learners.report_spec import ReportSpec
from twenty48.reports.folders import SECONDS, Run
from twenty48.reports.text import listed

SCORE, CURVE = "score_mean", "play/score"
TRAIN_SCORE = "train_score"  # the curve's last value
_EVALUATED = {
    SCORE: "mean score",
    "score_median": "median score",
    "score_best": "best score",
    "moves_mean": "mean length",
    "fixed_order_share": "share of moves in one fixed order",
    **{f"tile_{tile}": f"share that reach {tile}" for tile in REPORTED_TILES},
}
_FORMS = "auc, auc:LOGGED, steps_to:SCORE, seconds_to:SCORE"

Games = Mapping[str, np.ndarray]

_PER_GAME: dict[str, Callable[[Games], np.ndarray]] = {
    SCORE: lambda games: games["score"],
    "moves_mean": lambda games: games["moves"],
    # A median varies as a mean of 2/π times the games does.
    "score_median": lambda games: games["score"] * np.sqrt(np.pi / 2),
    # The best score is that of one game, and varies about as much as one game does.
    "score_best": lambda games: (
        (games["score"] == games["score"].max()) * games["score"].std() * len(games["score"])
    ),
    **{
        f"tile_{tile}": partial(lambda tile, games: games["max_tile"] >= tile, tile)
        for tile in REPORTED_TILES
    },
}


class Metric(NamedTuple):
    name: str
    title: str  # as a noun, in lower case
    value: Callable[[Run], float | None]
    better: int = 0  # 1 if more is better, -1 if less is, and 0 if that is not known
    in_games: bool = False  # it comes from the evaluation
    # From the columns of games.csv, a number for each game whose mean has the same luck as the metric.
    per_game: Callable[[Games], np.ndarray] | None = None
    cut_short: Callable[[Run], bool] = lambda run: False  # the true value lies beyond the run's end

    def of(self, run: Run) -> float | None:
        value = self.value(run) if run.score is not None else None
        return float(value) if isinstance(value, int | float) else None


def parse_metric(name: str, specs: Sequence[ReportSpec] = ()) -> Metric:
    """Whether a learner logs a name with a slash is known only once it has run."""
    name = name.strip()
    if (evaluated := name.removeprefix("eval/")) in _EVALUATED:
        return Metric(
            evaluated,
            _EVALUATED[evaluated],
            lambda run: run.result.evaluation.get(evaluated),
            better=-1 if evaluated == "fixed_order_share" else 1,
            in_games=True,
            per_game=_PER_GAME.get(evaluated),
        )
    form, _, argument = name.partition(":")
    if name == SECONDS:
        return Metric(name, "seconds of training", lambda run: run.result.train_seconds, -1)
    if form == "auc":
        curve, better = _key_and_direction(argument or CURVE, specs)
        return Metric(name, f"mean of {curve} over training", lambda run: _area(run, curve), better)
    if form in ("steps_to", "seconds_to"):
        return _time_to(name, form.removesuffix("_to"), parse_number(argument))
    key, better = _key_and_direction(name, specs)
    return Metric(
        name, key if key.startswith("final/") else f"last {key}", lambda run: run.final(key), better
    )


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


def _time_to(name: str, unit: str, score: object) -> Metric:
    if isinstance(score, str):
        raise InputError(f"metric={name}: give the score to reach, as in {unit}_to:5000")
    wanted = float(score)  # type: ignore[arg-type]

    def reached(run: Run) -> np.ndarray:
        steps, scores = run.series(CURVE)
        return steps[scores >= wanted]

    def value(run: Run) -> float | None:
        if run.last(CURVE) is None:
            return None
        step = next(iter(reached(run)), run.steps)
        return float(step if unit == "steps" else np.interp(step, *run.series(SECONDS)))

    title = f"{unit} until {CURVE} reaches {wanted:,.0f}"
    return Metric(name, title, value, -1, cut_short=lambda run: not len(reached(run)))
