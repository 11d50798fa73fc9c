"""The registered environment and its vector form."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import twenty48
from twenty48.core.errors import InputError
from twenty48.evaluation.games import play_games

ID = "twenty48/Game2048-v0"
LEFT = 2
BOARD = [[1, 1, 2, 2], [0, 0, 0, 0], [0, 0, 0, 0], [16, 16, 0, 0]]
STUCK_LEFT = [[1, 2, 0, 0], [0] * 4, [0] * 4, [0] * 4]


@pytest.mark.parametrize("options", [{}, {"observation": "exponents", "reward": {"merge": 1}}])
@pytest.mark.filterwarnings("error")
def test_it_passes_the_checker(options):
    check_env(gymnasium.make(ID, **options).unwrapped)


def test_a_step_from_a_given_board():
    env = gymnasium.make(ID)
    _, first = env.reset(seed=0, options={"board": BOARD})
    observation, reward, terminated, truncated, info = env.step(LEFT)
    assert first["board"].tolist() == BOARD
    assert (reward, info["score"], terminated, truncated) == (131084, 131084, False, False)
    spawned = info["board"] - [[2, 3, 0, 0], [0] * 4, [0] * 4, [17, 0, 0, 0]]
    assert spawned[spawned != 0].tolist() in ([1], [2])
    assert observation.shape == (16, 4, 4) and (observation.sum(axis=0) == 1).all()
    np.testing.assert_array_equal(observation.argmax(axis=0), np.minimum(info["board"], 15))


@pytest.mark.parametrize(("weights", "expected"), [(None, 0), ({"survival": 1}, -1)])
def test_an_illegal_move_changes_nothing(weights, expected):
    env = gymnasium.make(ID, reward=weights)
    _, info = env.reset(options={"board": STUCK_LEFT})
    assert info["action_mask"].tolist() == env.unwrapped.action_masks().tolist() == [False, True, False, True]
    _, reward, terminated, _, info = env.step(LEFT)
    assert (reward, terminated, info["board"].tolist()) == (expected, False, STUCK_LEFT)


def test_a_seed_gives_the_game_that_evaluation_plays():
    env, agent = gymnasium.make(ID), twenty48.load("greedy")
    _, info = env.reset(seed=7)
    rewards, over = [], False
    while not over:
        _, reward, over, _, info = env.step(agent.act(info["board"][None])[0])
        rewards.append(reward)
    game = play_games(agent, [7])
    assert (sum(rewards), len(rewards)) == (game.score[0], game.moves[0])
    assert not info["action_mask"].any()


def test_changing_what_it_returned_does_not_change_the_game():
    env = gymnasium.make(ID, observation="exponents")
    observation, info = env.reset(options={"board": STUCK_LEFT})
    observation[:], info["board"][:], info["action_mask"][:] = 5, 5, False
    assert env.unwrapped.action_masks().any()
    assert env.step(LEFT)[4]["board"].tolist() == STUCK_LEFT


def test_rendering():
    text, picture = (gymnasium.make(ID, render_mode=mode) for mode in ("ansi", "rgb_array"))
    for env in (text, picture):
        env.reset(options={"board": BOARD})
    assert text.render().split() == ["2", "2", "4", "4", *"........", "65536", "65536", ".", "."]
    tiles = picture.render()[:320, :320].reshape(4, 80, 4, 80, 3).swapaxes(1, 2).reshape(16, -1)
    cells = np.ravel(BOARD)
    np.testing.assert_array_equal((tiles[:, None] == tiles).all(axis=2), cells[:, None] == cells)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda env: env.step(4), r"not \[4\]"),
        (lambda env: env.step(0.5), r"not \[0.5\]"),
        (lambda env: env.reset(options={"board": [[2048] * 4] * 4}), "not tile values"),
        (lambda env: env.reset(options={"bord": BOARD}), "not bord"),
        (lambda _: gymnasium.make(ID, observation="pixels"), "observation=pixels"),
        (lambda _: gymnasium.make(ID, channels=0), "channels=0"),
        (lambda _: gymnasium.make(ID, reward={"luck": 1}), "no term luck"),
        (lambda _: gymnasium.make_vec(ID, 3).reset(seed=[1, 2]), "3 seeds"),
    ],
)
def test_bad_input_is_named(attempt, message):
    env = gymnasium.make(ID).unwrapped
    env.reset()
    with pytest.raises(InputError, match=message):
        attempt(env)


def test_the_vector_form_plays_the_games_of_single_ones():
    options = {"reward": {"merge": 1, "empty": 0.1}, "channels": 8}
    fast, plain = (
        RecordEpisodeStatistics(gymnasium.make_vec(ID, 3, mode, **options))
        for mode in ("vector_entry_point", "sync")
    )
    np.testing.assert_array_equal(fast.reset(seed=5)[0], plain.reset(seed=5)[0])
    for actions in np.random.default_rng(0).integers(4, size=(500, 3)):
        (*found, info), (*expected, expected_info) = fast.step(actions), plain.step(actions)
        np.testing.assert_equal(found, expected)
        for key in ("board", "action_mask", "score"):
            np.testing.assert_array_equal(info[key], expected_info[key])
    assert len(fast.return_queue) >= 6
    assert fast.return_queue == plain.return_queue


def test_the_action_space_samples_by_the_mask():
    options = {"board": [[1, 0, 0, 0], [0] * 4, [0] * 4, [0] * 4]}
    for env in (gymnasium.make("twenty48/Game2048-v0"), gymnasium.make_vec("twenty48/Game2048-v0", 3)):
        mask = env.reset(seed=0, options=options)[1]["action_mask"]
        assert set(np.ravel([env.action_space.sample(mask) for _ in range(40)])) == {1, 3}
