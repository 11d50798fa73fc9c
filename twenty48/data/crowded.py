"""More play from boards with many large tiles. They are few, and nearly every game is lost on one."""

from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field

from twenty48.core.settings import Count, Positive, Settings, Whole
from twenty48.data.rows import Rows, blank_rows, joined
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import timesteps
from twenty48.game.batch import tile_sums
from twenty48.game.settings import Game

_LARGE = 256
_GAMES_AT_ONCE = 4096
_KEPT_EVERY = 2  # moves


class Crowded(Settings):
    starts: Annotated[Whole, Field(le=10_000)] = 0  # for each game
    moves: Annotated[Count, Field(le=10_000)] = 128
    focus: Annotated[Positive, Field(le=100)] = 4

    def unused(self) -> tuple[str, ...]:
        return () if self.starts else ("moves", "focus")

    @property
    def most_rows_a_game(self) -> int:
        return self.starts * len(range(0, self.moves, _KEPT_EVERY))


def with_crowded_rows(
    player: Agent, rows: Rows, games: int, settings: Crowded, random: np.random.Generator, game: Game
) -> Rows:
    """`rows`, and unlabelled boards of short stretches of play from some of them. These keep the game id."""
    if not (rows.size and settings.starts):
        return rows
    weights = settings.focus ** np.bitwise_count(tile_sums(rows.boards) // _LARGE).astype(float)
    starts = rows.take(random.choice(rows.size, settings.starts * games, p=weights / weights.sum()))
    boards, origins = [], []
    for first in range(0, starts.size, _GAMES_AT_ONCE):
        part = starts.take(slice(first, first + _GAMES_AT_ONCE))
        seeds = random.integers(2**63, 2**64, part.size, np.uint64)  # never an evaluation's
        steps = timesteps(player.choose, seeds, game=game, batch=part.size, starts=part.boards)
        for step in islice(steps, 0, settings.moves, _KEPT_EVERY):
            boards.append(step.boards)
            origins.append(part.games[step.games])
    ids = np.concatenate(origins)
    return joined([rows, blank_rows(len(ids))._replace(boards=np.concatenate(boards), games=ids)])
