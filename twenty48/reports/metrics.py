"""The number that each run gives to a comparison: `metric=`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import number_or_text
from twenty48.learners.report_spec import MetricSpec, ReportSpec
from twenty48.reports.run import GREEDY_SCORE, SCORE, SECONDS, TRAINING_SCORE, WALL_SECONDS, Run
from twenty48.reports.text import column_name, listed, plain

TRAIN_SCORE = "train_score"  # the last training score
PERFECT_SHARE = "perfect_share"
JUDGED = ("best_move_share", "regret", PERFECT_SHARE)
_OF_A_CURVE = ("auc", "steps_to", "seconds_to")

# From the columns of games.csv, a number for each game whose mean has the same luck as a metric.
PerGame = Callable[[Mapping[str, np.ndarray]], np.ndarray]


def _best_game(games: Mapping[str, np.ndarray]) -> np.ndarray:
    """The best score is that of one game, and varies about as much as one game does."""
    return (games["score"] == games["score"].max()) * games["score"].std() * len(games["score"])


class Metric(NamedTuple):
    name: str
    title: str  # as a noun, in lower case
    key: str  # of the final value, or of the curve that it reads
    better: int = 0  # 1 if more is better, -1 if less is, and 0 if that is not known
    in_games: bool = False  # it comes from the evaluation
    per_game: PerGame | None = None
    of_curve: Callable[[Run], float] | None = None
    cut_short: Callable[[Run], bool] = lambda run: False  # the true value lies beyond the run's end

    def of(self, run: Run) -> float | None:
        if not run.is_finished:
            return None
        if isinstance(value := run.final(self.key), str) and run.table:
            fault = "has no certain value" if re.fullmatch(r"[-+\d.,]+", value) else "is not a number"
            raise InputError(
                plain(f'{run.table}: the {self.key} "{value[:40]}" of {run.exp}, seed {run.seed}, {fault}.')
                + " Write numbers as 1234.5, and leave the cell empty where there is none"
            )
        if self.of_curve:
            value = None if run.last(self.key) is None else self.of_curve(run)
        return float(value) if isinstance(value, int | float) and np.isfinite(value) else None

    def by_seed(self, runs: Iterable[Run]) -> dict[int, float]:
        return {run.seed: value for run in runs if (value := self.of(run)) is not None}


# The title, direction and luck of each number that our evaluations give, besides the tile rates.
_EVALUATED: dict[str, tuple[str, int, PerGame | None]] = {
    SCORE: ("mean score", 1, lambda games: games["score"]),
    # A median varies as a mean of 2/π times the games does.
    "score_median": ("median score", 1, lambda games: games["score"] * np.sqrt(np.pi / 2)),
    "score_best": ("best score", 1, _best_game),
    "moves_mean": ("mean length", 1, lambda games: games["moves"]),
    "fixed_order_share": ("share of moves in one fixed order", -1, None),
    "best_move_share": ("share of best moves", 1, None),
    "regret": ("regret of a game", -1, None),
    PERFECT_SHARE: ("share of perfect play's score", 1, None),
}


def parse_metric(
    name: str, specs: Sequence[ReportSpec] = (), runs: Sequence[Run] = (), own: Iterable[str] = ()
) -> Metric:
    """Before there are runs, `own` has the names of eval.metrics. What a learner logs is not known then."""
    own = {*own, *(key for run in runs if run.info for key in run.evaluation)}
    name, evaluated = name.strip(), own.union(*(run.evaluation for run in runs))
    if name not in evaluated and column_name(name) in evaluated:
        name = column_name(name)
    key = name if name in evaluated else name.removeprefix("eval/")
    if key in _EVALUATED:
        title, better, per_game = _EVALUATED[key]
        return Metric(key, title, key, better, True, per_game)
    if tile := tile_of(key):
        return Metric(key, f"share that reach {tile}", key, 1, True, lambda games: games["max_tile"] >= tile)
    if key in evaluated and name != GREEDY_SCORE:  # one of eval.metrics, or a table's column
        return Metric(key, key, key, in_games=key in own)
    if name in (SECONDS, WALL_SECONDS):
        return Metric(name, f"{'CPU ' if name == SECONDS else ''}seconds of training", name, -1)
    form, _, argument = name.partition(":")
    if form == "auc":
        argument = column_name(argument) if column_name(argument) in evaluated else argument
        curve, better = _key_and_direction(argument or learning_curve(runs), specs)
        return Metric(
            name, f"mean of {curve} over training", curve, better, of_curve=lambda run: _area(run, curve)
        )
    if form in _OF_A_CURVE:
        return _time_to(name, form.removesuffix("_to"), learning_curve(runs), number_or_text(argument))
    key, better = _key_and_direction(name, specs)
    return Metric(name, key if key.startswith("final/") else f"last {key}", key, better)


def default_metric(runs: Sequence[Run]) -> str:
    """The mean score, or else a table's only column of numbers."""
    numbers = {key for run in runs for key, value in run.evaluation.items() if isinstance(value, float)}
    has_scores = any(run.evaluation.get(SCORE) is not None for run in runs)  # maybe as text, which is refused
    return numbers.pop() if len(numbers) == 1 and not has_scores else SCORE


def learning_curve(runs: Sequence[Run]) -> str:
    """The training score stands in only among runs of one learner that have no greedy evaluations."""
    learners = {run.learner for run in runs}
    has_greedy = any(GREEDY_SCORE in run.metrics for run in runs)
    return GREEDY_SCORE if has_greedy or len(learners) != 1 or None in learners else TRAINING_SCORE


def tile_of(key: str) -> int | None:
    """The tile whose rate has this key."""
    tile = int(match[1]) if (match := re.fullmatch(r"tile_(\d{1,6})", key)) else 0
    return tile if tile.bit_count() == 1 else None


def training_columns(spec: ReportSpec) -> dict[str, MetricSpec]:
    """The metrics of a learner whose last values are in results.csv, by their columns there."""
    score = MetricSpec(key=TRAINING_SCORE, title="Training score", format=",.0f")
    return {TRAIN_SCORE: score} | {name: spec.metrics[name] for name in spec.columns}


def is_ours(name: str, spec: ReportSpec) -> bool:
    """False for a name that only a user's code could give, and that is far likelier a slip."""
    known = (*_EVALUATED, *spec.metrics, TRAIN_SCORE, SECONDS, WALL_SECONDS, "speed")
    return name in known or "/" in name or bool(tile_of(name)) or name.partition(":")[0] in _OF_A_CURVE


def unknown_metric(name: str, runs: Sequence[Run] = ()) -> InputError:
    if name.partition(":")[0] in _OF_A_CURVE and not name.startswith("auc:"):
        return InputError(
            f"metric={name} needs the greedy evaluations during training, and these runs have none. "
            f"Releases up to 0.4.0 logged none, and a table needs {SCORE} at several steps"
        )
    final = {key: None for run in runs for key, value in run.evaluation.items() if isinstance(value, float)}
    logged = sorted({key for run in runs for key in run.metrics if "/" in key})
    names = [key for key in [*(final or [SCORE, "score_median"]), *logged] if "tile_" not in key]
    choices = listed(names, 20)
    if not runs or any(run.info for run in runs):
        choices += ", or tile_2048, cpu_seconds, auc, auc:LOGGED, steps_to:SCORE, seconds_to:SCORE"
    return InputError(plain(f"metric={name} is no number of these runs: choose from {choices}"))


def _key_and_direction(name: str, specs: Sequence[ReportSpec]) -> tuple[str, int]:
    """A learner can give a metric a short name, and say which way is better."""
    for spec in specs:
        for short_name, metric in spec.metrics.items():
            if name in (short_name, metric.key):
                return metric.key, {"higher": 1, "lower": -1, None: 0}[metric.better]
    key = {TRAIN_SCORE: TRAINING_SCORE, SCORE: GREEDY_SCORE}.get(name, name)
    return key, 1 if key.startswith("play/") or key in ("speed", GREEDY_SCORE) else 0


def _area(run: Run, curve: str) -> float:
    """The area under the curve, over the steps that it spans."""
    steps, values = run.series(curve)
    if steps[0] == steps[-1]:
        return float(values[-1])
    return float(np.trapezoid(values, steps) / (steps[-1] - steps[0]))


def _time_to(name: str, unit: str, curve: str, score: float | str) -> Metric:
    if isinstance(score, str):
        raise InputError(f"metric={name}: give the score to reach, as in {unit}_to:5000")

    def reached(run: Run) -> np.ndarray:
        steps, scores = run.series(curve)
        return steps[scores >= score]

    def value(run: Run) -> float:
        step = float(next(iter(reached(run)), run.steps or 0))
        if unit == "steps":
            return step
        return np.nan if run.last(SECONDS) is None else float(np.interp(step, *run.series(SECONDS)))

    def falls_short(run: Run) -> bool:
        return run.last(curve) is not None and not len(reached(run))

    title = f"{'CPU seconds' if unit == 'seconds' else unit} until {curve} reaches {score:,.12g}"
    return Metric(name, title, curve, -1, of_curve=value, cut_short=falls_short)
