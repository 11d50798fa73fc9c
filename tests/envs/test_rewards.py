"""Reward terms, against known answers and the stock environment's plain ones."""

import sys

import numpy as np
import pytest

from twenty48.bench import stock
from twenty48.config import reward as reward_config
from twenty48.envs import reward_terms
from twenty48.envs.rewards import Reward
from twenty48.envs.table import Table, Transition
from twenty48.errors import InputError

TERMS = ["score", "merge", "merge_squared", "empty", "monotonicity", "survival"]


def arriving_at(board, gain):
    boards = np.array([board], np.uint8)
    return Transition(boards, np.array([0]), np.array([gain]), np.array([True]), boards, np.array([False]))


def test_the_published_reward_on_a_literal_board():
    # Pairs in order: 3, 2, 3 and 3 in the rows; 3, 3, 2 and 2 in the columns.
    transition = arriving_at([[4, 3, 2, 1], [1, 2, 0, 3], [0, 0, 1, 1], [0, 0, 0, 0]], gain=16)
    reward = Reward({"merge_squared": 1, "empty": 0.1, "monotonicity": 0.4, "survival": 0.005})
    assert reward(transition) == pytest.approx([16 + 0.1 * 7 / 16 + 0.4 * 21 / 24 + 0.005])


@pytest.mark.parametrize("name", TERMS)
def test_each_term_matches_the_plain_one(name):
    random, table = np.random.default_rng(0), Table(np.arange(300))
    boards = random.choice([0, 0, 1, 1, 2, 3, 15, 16], (300, 4, 4))
    boards[:20] = np.diag([1, 0, 0, 0])  # up and left are illegal here
    table.start(np.arange(300), boards)
    transition = table.play(random.integers(4, size=300))
    expected = [
        0.5 * stock.reward_terms(board.astype(int), gain)[name] if moved else -1
        for board, gain, moved in zip(transition.boards, transition.gains, transition.moved, strict=True)
    ]
    assert 0 < transition.moved.sum() < 300
    np.testing.assert_allclose(Reward({name: 0.5})(transition), expected)


def test_game_over_costs_only_the_move_that_ends_the_game():
    table = Table(np.arange(2))
    last = [
        [0, 3, 4, 5],
        [6, 7, 8, 9],
        [3, 4, 5, 6],
        [7, 8, 9, 10],
    ]  # left leaves one cell, beside a 5 and a 9
    table.start(np.arange(2), np.array([last, np.diag([0, 1, 0, 0])]))
    assert Reward({"game_over": 5})(table.play(np.array([2, 2]))).tolist() == [-5, 0]


def test_the_stock_baseline_plays_the_same_game():
    env, table = stock.StockEnv({"score": 1}), Table([0])
    env.reset(seed=0)
    random, over = np.random.default_rng(0), False
    while not over:
        table.start(np.array([0]), env.board)
        assert env.action_masks().tolist() == table.legal[0].tolist()
        move = random.choice(np.flatnonzero(table.legal[0]))
        slid, _ = stock.slide(env.board, move)
        _, gain, over, _, _ = env.step(move)
        assert gain == table.play(np.array([move])).gains[0]
        assert (env.board != slid).sum() == (table.boards[0] != slid).sum() == 1


@pytest.fixture
def add_term(tmp_path, monkeypatch):
    folder = tmp_path / "envs" / "reward_terms"
    folder.mkdir(parents=True)
    monkeypatch.setattr(reward_config, "PACKAGE", tmp_path)
    monkeypatch.setattr(reward_terms, "__path__", [str(folder)])
    yield (folder / "mine.py").write_text
    sys.modules.pop(reward_config.term_module("mine"), None)


def test_a_new_term_is_one_file(add_term):
    add_term("def term(transition):\n    return transition.boards[:, 0, 0]\n")
    assert Reward({"mine": 0.5})(arriving_at([[7] * 4] * 4, 0)).tolist() == [3.5]


@pytest.mark.parametrize(
    ("code", "message"),
    [("x = 1", "must define term"), ("def term(t): return t.boards.max()", "one number per game")],
)
def test_a_faulty_term_is_named(add_term, code, message):
    add_term(code)
    with pytest.raises(InputError, match=f"mine.*{message}"):
        Reward({"mine": 1})(arriving_at([[7] * 4] * 4, 0))
