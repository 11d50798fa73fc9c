import numpy as np
from PIL import Image

from twenty48.evaluation.baselines import GreedyAgent, RandomAgent
from twenty48.evaluation.games import play_games
from twenty48.evaluation.replay import matches, median_game, replay_evaluation, write_median_gif
from twenty48.game.batch import afterstates
from twenty48.game.settings import STANDARD


class BatchDependent(GreedyAgent):
    """Breaks ties another way at batch 1, as a network's rounding can."""

    def preferences(self, boards):
        return super().preferences(boards) + 1e-6 * np.arange(4) * (1 if len(boards) == 1 else -1)


def test_a_replay_is_the_evaluation_game_move_for_move():
    games = play_games(RandomAgent(), range(100, 109))
    index = median_game(games)
    replay = replay_evaluation(RandomAgent(), STANDARD, games, index)
    assert replay.scores[-1] == np.median(games.score)
    slid = afterstates(replay.boards[:-1]).boards[np.arange(games.moves[index]), replay.moves]
    assert ((slid != replay.boards[1:]).sum(axis=(1, 2)) == 1).all()  # the spawn


def test_a_game_that_depends_on_its_batch_is_replayed_in_that_batch():
    agent = BatchDependent()
    games = play_games(agent, range(5))
    assert play_games(agent, [2]).score[0] != games.score[2]
    assert matches(replay_evaluation(agent, STANDARD, games, 2), games, 2)


def test_another_agents_game_does_not_pass_for_the_recorded_one():
    games = play_games(GreedyAgent(), range(3))
    assert not matches(replay_evaluation(RandomAgent(), STANDARD, games, 0), games, 0)


def test_a_gif_has_few_frames_and_a_slow_agent_gets_the_opening(tmp_path):
    games = play_games(GreedyAgent(), range(5))
    assert games.moves.min() > 101
    write_median_gif(GreedyAgent(), STANDARD, games, tmp_path / "whole.gif", seconds=600)
    write_median_gif(GreedyAgent(), STANDARD, games, tmp_path / "opening.gif", seconds=-1)
    with Image.open(tmp_path / "whole.gif") as whole, Image.open(tmp_path / "opening.gif") as opening:
        assert (whole.n_frames, opening.n_frames) == (100, 2)
