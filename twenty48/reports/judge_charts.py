"""Where each arm's points go, as its judge has found."""

from collections.abc import Callable, Iterator

import numpy as np

from twenty48.reports.arms import Arm, grouped
from twenty48.reports.board_chart import WorstMoves
from twenty48.reports.drawing import Chart, Figure, Forest, Lines, Row, Series
from twenty48.reports.metrics import PERFECT_SHARE
from twenty48.statistics.contrasts import contrast, mean_of
from twenty48.storage.judgement import Judgement, Mistake, Stage

_WORST_MOVES = 3  # of each arm
_CAPTION = (
    "A move's regret is how far the judge's value of it falls below that of the best move. Bars are 95% "
    "intervals over seeds. Under each board are the move that was played, the best move, and the regret."
)


def judge_figures(colours: dict[Arm, str]) -> Iterator[tuple[str, Figure]]:
    """Arms share a figure only if they have the same judge."""
    for group in grouped(filter(_judgements, colours), lambda arm: arm.settings.get("eval.judge")):
        arms, first = {arm: colours[arm] for arm in group}, _judgements(group[0])[0]
        caption, unit = _CAPTION, "points" if first.in_points else "judge's units"
        charts: dict[str, Chart] = {}
        if first.best_score:
            caption = f"Perfect play scores {first.best_score:,.2f} on average. {caption}"
            charts["perfect_share"] = _shares(arms)
        charts["regret"] = _by_stage(arms, f"Regret of a game ({unit})", _regret, most=np.inf)
        best_moves = _by_stage(arms, "Share of best moves", _best_move_share, most=1)
        charts["best_moves"] = best_moves._replace(y_scale="percent")
        if rows := {arm.label: worst for arm in arms if (worst := _worst_moves(arm))}:
            charts["worst_moves"] = WorstMoves("The worst moves", rows)
        yield "judge", Figure("Where the points go", caption, charts, declared=True)


def _regret(stage: Stage | None) -> float:
    return stage.regret if stage else 0


def _best_move_share(stage: Stage | None) -> float:
    return stage.best_moves / stage.moves if stage else np.nan


def _worst_moves(arm: Arm) -> list[Mistake]:
    """Of all its seeds. A mistake that several make is shown once."""
    by_regret = {each.regret: each for judgement in _judgements(arm) for each in judgement.worst}
    return [by_regret[regret] for regret in sorted(by_regret, reverse=True)[:_WORST_MOVES]]


def _judgements(arm: Arm) -> list[Judgement]:
    return [run.scores.judgement for run in arm.finished if run.scores and run.scores.judgement]


def _estimate(values: list[float]) -> tuple[float, tuple[float, float] | None]:
    mean = contrast({"arm": mean_of(values)}, {"arm": 1})
    return mean.value, mean.interval()


def _shares(arms: dict[Arm, str]) -> Forest:
    rows = []
    for arm, colour in arms.items():
        seeds = [100 * share for run in arm.finished if (share := run.final(PERFECT_SHARE)) is not None]
        mean, interval = _estimate(seeds)
        rows.append(Row(arm.label, colour, mean, interval, seeds, f"{mean:.1f}%"))
    return Forest("Share of perfect play", "Per cent of the best possible score", rows, {"perfect play": 100})


def _by_stage(
    arms: dict[Arm, str], title: str, measure: Callable[[Stage | None], float], most: float
) -> Lines:
    """`measure` gets None for a stage that a run's games never reached."""
    stages = {arm: [{each.tile: each for each in one.stages} for one in _judgements(arm)] for arm in arms}
    tiles = sorted({tile for runs in stages.values() for run in runs for tile in run})
    series = []
    for arm, colour in arms.items():
        points = []
        for place, tile in enumerate(tiles):
            if values := [value for run in stages[arm] if not np.isnan(value := measure(run.get(tile)))]:
                mean, interval = _estimate(values)
                points.append((place, mean, *(interval or (mean, mean))))
        x, y, low, high = np.array(points).T
        series.append(Series(arm.label, colour, "joined", x, y, (low.clip(0), high.clip(max=most))))
    return Lines(title, "Largest tile", title, series, x_ticks=dict(enumerate(map(str, tiles))))
