"""What agents score that have learnt nothing."""

from functools import cache

from twenty48.evaluation.baselines import FixedOrderAgent, RandomAgent
from twenty48.evaluation.games import play_games
from twenty48.game.settings import Game

FIXED_ORDER = "fixed order of moves"

_GAMES = 1000


@cache
def reference_scores(game: Game | str) -> dict[str, float]:
    """There are none for a game of which only the name is known."""
    if not isinstance(game, Game):
        return {}
    agents = {"random play": RandomAgent(), FIXED_ORDER: FixedOrderAgent()}
    return {
        name: float(play_games(agent, range(_GAMES), game=game).score.mean())
        for name, agent in agents.items()
    }
