"""The SB3 vector environment, and its late starts."""

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from twenty48.core.errors import InputError
from twenty48.envs.sb3 import Game2048VecEnv
from twenty48.game.batch import legal_moves


def first_legal_play(env, steps):
    """The boards, rewards, ends and infos of each step."""
    env.reset()
    return [env.step(env.action_masks().argmax(axis=1)) for _ in range(steps)]


def test_masks_reach_sb3_through_vecnormalize():
    env = VecNormalize(Game2048VecEnv(20, observation="exponents"), norm_obs=False)
    boards = env.reset()
    assert is_masking_supported(env) and not env.has_attr("nonsense")
    np.testing.assert_array_equal(get_action_masks(env), legal_moves(boards))


def test_stock_maskable_ppo_trains_on_it_without_illegal_moves():
    env = Game2048VecEnv(4, reward={"survival": 1})
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, device="cpu")
    model.set_logger(Logger(None, []))
    assert (model.learn(128).rollout_buffer.rewards == 1).all()


def test_a_finished_game_is_reported_raw_and_replaced_at_once():
    scores, lengths, finished = np.zeros(4), np.zeros(4), 0
    env = Game2048VecEnv(4, observation="exponents", reward_scale=0.25)
    for boards, rewards, dones, infos in first_legal_play(env, 600):
        scores, lengths = scores + 4 * rewards, lengths + 1
        assert [bool(info) for info in infos] == dones.tolist()
        for index in np.flatnonzero(dones):
            last = infos[index]["terminal_observation"]
            assert not legal_moves(last[None]).any() and np.count_nonzero(boards[index]) == 2
            assert infos[index]["episode"] == {
                "r": scores[index],
                "l": lengths[index],
                "max_tile": 2 ** int(last.max()),
            }
            scores[index] = lengths[index] = 0
            finished += 1
    assert finished >= 4


def test_an_environments_games_do_not_depend_on_the_number_of_them():
    few, many = (
        first_legal_play(Game2048VecEnv(count, late_starts=0.5, retries=0.5), 800) for count in (2, 7)
    )
    np.testing.assert_array_equal([step[0] for step in few], [step[0][:2] for step in many])


def test_late_starts_are_late_positions_of_the_environments_own_games_and_are_not_reported():
    indices = 32
    env = Game2048VecEnv(indices, observation="exponents", late_starts=0.3)
    lines = [[board.tobytes()] for board in env.reset()]  # each index's positions since a new game
    is_late, starts, depths = [False] * indices, [], []
    for _ in range(2500):
        boards, _, dones, infos = env.step(env.action_masks().argmax(axis=1))
        for index, board in enumerate(boards):
            if dones[index]:
                assert ("episode" in infos[index]) != is_late[index]
                was_late, is_late[index] = is_late[index], np.count_nonzero(board) > 2
                starts.append(is_late[index])
                kept = lines[index].index(board.tobytes()) if is_late[index] else 0
                if is_late[index] and not was_late:
                    depths.append(kept / len(lines[index]))
                del lines[index][kept:]
            lines[index].append(board.tobytes())
    assert 0.23 < np.mean(starts) < 0.37
    assert 0.6 < np.mean(depths) < 0.73  # a density that grows linearly has the mean 2/3


@pytest.mark.parametrize("key", ["late_starts", "retries"])
def test_a_percentage_is_no_share(key):
    with pytest.raises(InputError, match=f"{key}=80"):
        Game2048VecEnv(1, **{key: 80})


def test_retries_go_back_along_the_lost_game_and_are_not_reported():
    env = Game2048VecEnv(32, observation="exponents", retries=0.9)
    for _ in range(2):  # a reset leaves nothing to go back to
        lines = [[board.tobytes()] for board in env.reset()]  # each index's positions since a new game
        is_retry, distances = [False] * 32, []
        for _ in range(1000):
            boards, _, dones, infos = env.step(env.action_masks().argmax(axis=1))
            for index, board in enumerate(boards):
                if dones[index]:
                    assert ("episode" in infos[index]) != is_retry[index]
                    is_retry[index] = np.count_nonzero(board) > 2
                    kept = lines[index].index(board.tobytes()) if is_retry[index] else 0
                    distances += [len(lines[index]) - kept] * int(is_retry[index])
                    del lines[index][kept:]
                lines[index].append(board.tobytes())
        assert len(distances) > 50 and 32 <= min(distances) < 48 and 128 < max(distances) < 1024
