"""What a judge has found in an evaluation's games, as result.json holds it."""

from typing import Annotated

from pydantic import Field

from twenty48.core.settings import Settings, Whole

_Move = Annotated[Whole, Field(le=3)]


class Stage(Settings):
    """The moves that were made while this was the largest tile."""

    tile: Whole
    moves: Whole
    best_moves: Whole
    regret: float  # their sum, over the number of games


class Mistake(Settings):
    seed: Whole  # of its game
    moves_before: Whole
    board: list[list[Annotated[Whole, Field(le=17)]]]  # as exponents
    played: _Move
    best: _Move
    regret: float


class Judgement(Settings):
    in_points: bool  # if not, regrets are in the units of the reward that the judge was trained on
    # From a judge whose values are exact: the best possible mean score, and the standard error of the
    # agent's expected score.
    best_score: float | None
    score_error: float | None
    stages: list[Stage]
    worst: list[Mistake]
