"""What agents score that have learnt nothing."""

from functools import cache

import numpy as np

from twenty48.evaluation.baselines import FixedOrderAgent, RandomAgent
from twenty48.evaluation.games import play_games
from twenty48.storage.record import Evaluation

_GAMES = 1000


@cache
def reference_scores(evaluation: Evaluation) -> dict[str, float]:
    """On a thousand games from the evaluation's first."""
    seeds = evaluation.first_seed + np.arange(_GAMES)
    agents = {"random play": RandomAgent(), "fixed order of moves": FixedOrderAgent()}
    return {name: float(play_games(agent, seeds).score.mean()) for name, agent in agents.items()}
