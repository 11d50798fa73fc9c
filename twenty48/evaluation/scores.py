"""Summaries of played games."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twenty48.evaluation.games import Games
from twenty48.game.settings import STANDARD, Game
from twenty48.storage.files import write_text


def reported_tiles(game: Game) -> list[int]:
    """From a modest tile to the largest that the board can hold: 512 to 131072 on 4x4."""
    return [2**exponent for exponent in range(game.cells // 2 + 1, game.cells + 2)]


def tile_rates(max_tiles: np.ndarray, game: Game) -> dict[str, float]:
    """The share of games that reached each tile, as `tile_512` and so on."""
    return {f"tile_{tile}": float((max_tiles >= tile).mean()) for tile in reported_tiles(game)}


def recent_play(scores: ArrayLike, max_tiles: ArrayLike, game: Game = STANDARD) -> dict[str, float]:
    """The `play/` metrics, which every learner logs for its latest games."""
    scores, max_tiles = np.asarray(scores), np.asarray(max_tiles)
    if not len(scores):
        return {}
    metrics = {"score": float(scores.mean()), "max_tile": float(max_tiles.max())}
    return {f"play/{name}": value for name, value in (metrics | tile_rates(max_tiles, game)).items()}


def summarise(games: Games, game: Game = STANDARD) -> dict[str, float | None]:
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
        **tile_rates(games.max_tile, game),
    }


def write_games(path: Path, games: Games) -> None:
    rows = [Games._fields, *zip(*games, strict=True)]
    write_text(path, "".join(",".join(map(str, row)) + "\n" for row in rows))


def describe(summary: Mapping[str, Any]) -> str:
    """A `summarise` result as three lines of text."""
    interval = ""
    if summary["score_low"] is not None:
        interval = f" (95% interval {summary['score_low']:,.0f} to {summary['score_high']:,.0f})"
    tiles = [key.removeprefix("tile_") for key in summary if re.fullmatch(r"tile_\d+", key)]
    rates = {tile: summary[f"tile_{tile}"] for tile in tiles}
    reached = [f"{tile}: {rate:.1%}" for tile, rate in rates.items() if rate or tile in tiles[:3]]
    return (
        f"Mean score over {summary['games']:,.0f} games: {summary['score_mean']:,.0f}{interval}\n"
        f"Median {summary['score_median']:,.0f}, best {summary['score_best']:,.0f}\n"
        f"Reached {', '.join(reached)}"
    )
