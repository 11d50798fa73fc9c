"""The user's own metrics: functions of the evaluation games."""

import math
import re
from copy import deepcopy
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator

from twenty48.core.answers import repeatable_answers
from twenty48.core.parts import Part, blaming, targets
from twenty48.core.sources import digest, source_digests
from twenty48.evaluation.baselines import GreedyAgent
from twenty48.evaluation.games import Games, Timestep, play_games
from twenty48.game.settings import Game

_SAMPLE_GAMES = 32
# What `metric=` and the tables of results already mean by a name.
_TAKEN = (
    r"games|score(_(mean|low|high|median|best))?|moves_mean|tile_\d+|(fixed_order|best_move|perfect)_share|regret"
    r"|auc|speed|steps|(steps|seconds)_to|(train|cpu)_seconds|train_score|episodes|episode_length"
    r"|arm|exp|game|seed|budget|status|parameters|code|id|notes|folder"
)


def _free_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("a metric's name should be a word of letters, digits and underscores")
    if re.fullmatch(_TAKEN, name):
        raise ValueError("that name is taken by one of our own results: choose another")
    return name


MetricName = Annotated[str, AfterValidator(_free_name)]


class PlayedGames(NamedTuple):
    """What a metric is given."""

    scores: np.ndarray  # int64 [N]
    moves: np.ndarray  # int64 [N], the length of each game
    final_boards: np.ndarray  # uint8 [N, rows, columns], as exponents


class FinalBoards:
    """Watches games, and keeps the board on which each ends."""

    def __init__(self, count: int, game: Game) -> None:
        self._boards = np.zeros((count, *game.shape), np.uint8)

    def watch(self, timestep: Timestep) -> None:
        self._boards[timestep.games[timestep.over]] = timestep.next_boards[timestep.over]

    def with_results(self, games: Games) -> PlayedGames:
        return PlayedGames(games.score, games.moves, self._boards)


class GamesMetric(Part):
    def measure(self, games: PlayedGames) -> float | None:
        """None if it is undefined for these games, as the mean of none is."""
        with blaming(self.target):
            value = self.function()(deepcopy(games))  # so that it cannot change what the next one sees
        is_number = hasattr(value, "__float__") and np.ndim(value) == 0 and not isinstance(value, str)
        self.expect(is_number, "give one number", value)
        return float(value) if math.isfinite(value) else None

    def digest(self, game: Game) -> str:
        """Of its arguments, its code and its answer for sample games, which is also its check."""
        games = _sample_games(game)
        answers = repeatable_answers(lambda: [self.measure(games) or 0])
        return digest(self.root, source_digests(targets(self.root)), answers)


@cache
def _sample_games(game: Game) -> PlayedGames:
    ends = FinalBoards(_SAMPLE_GAMES, game)
    return ends.with_results(play_games(GreedyAgent(), range(_SAMPLE_GAMES), game=game, watch=ends.watch))
