"""Summaries of played games."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twenty48.evaluation.games import Games
from twenty48.storage.files import write_text

REPORTED_TILES = [2**exponent for exponent in range(9, 18)]


def tile_rates(max_tiles: np.ndarray) -> dict[str, float]:
    """The share of games that reached each tile from 512 up, as `tile_512` and so on."""
    return {f"tile_{tile}": float((max_tiles >= tile).mean()) for tile in REPORTED_TILES}


def recent_play(scores: ArrayLike, max_tiles: ArrayLike) -> dict[str, float]:
    """The `play/` metrics, which every learner logs for its latest games."""
    scores, max_tiles = np.asarray(scores), np.asarray(max_tiles)
    if not len(scores):
        return {}
    metrics = {"score": float(scores.mean()), "max_tile": float(max_tiles.max()), **tile_rates(max_tiles)}
    return {f"play/{name}": value for name, value in metrics.items()}


def summarise(games: Games) -> dict[str, float | None]:
    """`score_low` and `score_high` are the mean's 95% Student-t interval, which one game lacks."""
    from scipy.special import stdtrit  # slow to import, and learners need only the rest of this module

    count, mean = len(games.score), float(games.score.mean())
    low = high = None
    if count > 1:
        margin = float(stdtrit(count - 1, 0.975) * games.score.std(ddof=1) / np.sqrt(count))
        low, high = mean - margin, mean + margin
    return {
        "games": count,
        "score_mean": mean,
        "score_low": low,
        "score_high": high,
        "score_median": float(np.median(games.score)),
        "score_best": int(games.score.max()),
        "moves_mean": float(games.moves.mean()),
        **tile_rates(games.max_tile),
    }


def write_games(path: Path, games: Games) -> None:
    rows = [Games._fields, *zip(*games, strict=True)]
    write_text(path, "".join(",".join(map(str, row)) + "\n" for row in rows))


def describe(summary: Mapping[str, Any]) -> str:
    """A `summarise` result as three lines of text."""
    interval = ""
    if summary["score_low"] is not None:
        interval = f" (95% interval {summary['score_low']:,.0f} to {summary['score_high']:,.0f})"
    rates = {tile: summary[f"tile_{tile}"] for tile in REPORTED_TILES}
    reached = [f"{tile}: {rate:.1%}" for tile, rate in rates.items() if rate or tile <= 2048]
    return (
        f"Mean score over {summary['games']:,.0f} games: {summary['score_mean']:,.0f}{interval}\n"
        f"Median {summary['score_median']:,.0f}, best {summary['score_best']:,.0f}\n"
        f"Reached {', '.join(reached)}"
    )
