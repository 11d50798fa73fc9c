"""The environments under Gymnasium's and SB3's own checkers, wrappers and algorithms."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector as wrappers
from stable_baselines3 import PPO
from stable_baselines3.common import env_checker, vec_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from twenty48.envs.batch import MOST_ILLEGAL_MOVES
from twenty48.envs.sb3 import Game2048VecEnv

ID = "twenty48/Game2048-v0"
STUCK_LEFT = {"board": [[1, 2, 0, 0], [0] * 4, [0] * 4, [0] * 4]}


def twins(count, **options):
    modes = ("vector_entry_point", "sync")
    return [gymnasium.make_vec(ID, count, mode, observation="exponents", **options) for mode in modes]


def test_only_an_unbroken_run_of_illegal_moves_truncates():
    env = gymnasium.make(ID)
    for _ in range(2):
        env.reset(options=STUCK_LEFT)
        assert [env.step(2)[3] for _ in range(MOST_ILLEGAL_MOVES)] == [False] * (MOST_ILLEGAL_MOVES - 1) + [
            True
        ]
    assert not env.step(1)[3]


@pytest.mark.parametrize("options", [{}, {"max_episode_steps": 5}])
def test_the_vector_form_truncates_and_resets_as_gymnasiums_own(options):
    seen = []
    for env in twins(3, **options):
        env.reset(seed=7)
        steps = [env.reset(seed=[1, None, 3])[0]]
        for i in range(200):
            steps.append(env.step(np.array([2, i % 4, i // 9 % 4]))[:4])
        steps.append(env.reset(options={"reset_mask": np.array([True, False, True])})[0])
        steps += [env.step(np.array([0, 1, 3]))[:4], np.array(env.call("action_masks"))]
        seen.append([*steps, env.get_attr("action_space"), env.get_attr("render_mode")])
    np.testing.assert_equal(*seen)
    assert any(step[3].any() for step in seen[0][1:201])


def test_standard_vector_wrappers_give_what_they_give_on_gymnasiums_own():
    seen = []
    for env in twins(2):
        env = wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(wrappers.FlattenObservation(env)))
        env = wrappers.DictInfoToList(env)
        env.reset(seed=0)
        steps = [env.step(np.array([i % 4, 0])) for i in range(300)]
        ends = [info["episode"]["r"] for *_, infos in steps for info in infos if "episode" in info]
        seen.append([[step[:4] for step in steps], ends])
    np.testing.assert_equal(*seen)
    assert len(seen[0][1]) > 2


@pytest.mark.filterwarnings("ignore:.*(image|shape|CnnPolicy)")
def test_it_passes_sb3s_checker():
    env_checker.check_env(gymnasium.make(ID).unwrapped)


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize("ours", [True, False])
def test_an_unmodified_algorithm_without_masks_trains_and_its_games_end(ours):
    games = Game2048VecEnv(2, reward={"survival": 0.001}) if ours else make_vec_env(ID, 2, seed=0)
    env = vec_env.VecNormalize(vec_env.VecFrameStack(vec_env.VecCheckNan(games), 2, "first"), norm_obs=False)
    model = PPO("MlpPolicy", env, n_steps=400, n_epochs=1, batch_size=400, seed=0, device="cpu").learn(800)
    assert model.ep_info_buffer
    scores, _ = evaluate_policy(model, env, 6, deterministic=True, return_episode_rewards=True)
    assert max(scores) > 0 and all(score % 4 == 0 for score in scores)


def test_sb3_is_told_a_truncation_from_an_end():
    env = Game2048VecEnv(1)
    env.set_options(STUCK_LEFT)
    env.reset()
    *_, (_, _, dones, infos) = (env.step(np.array([2])) for _ in range(MOST_ILLEGAL_MOVES))
    assert dones[0] and infos[0]["TimeLimit.truncated"]
