"""Reward terms, against known answers and the stock environment's plain ones."""

import numpy as np
import pytest

from twenty48.bench import stock
from twenty48.core.errors import InputError
from twenty48.envs.batch import GameBatch
from twenty48.envs.rewards import Reward
from twenty48.envs.table import Transition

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
    random, batch = np.random.default_rng(0), GameBatch(np.arange(300))
    boards = random.choice([0, 0, 1, 1, 2, 3, 15, 16], (300, 4, 4))
    boards[:20] = np.diag([1, 0, 0, 0])  # up and left are illegal here
    batch.start(np.arange(300), boards)
    transition = batch.play(random.integers(4, size=300))
    expected = [
        0.5 * stock.reward_terms(board.astype(int), gain)[name] if moved else -1
        for board, gain, moved in zip(transition.boards, transition.gains, transition.moved, strict=True)
    ]
    assert 0 < transition.moved.sum() < 300
    np.testing.assert_allclose(Reward({name: 0.5})(transition), expected)


@pytest.mark.parametrize(
    ("top_rows", "cost"),
    [
        ([[12, 11, 10, 9], [5, 6, 7, 8]], 0),  # a snake
        ([[12, 11, 10, 6], [7, 8, 9, 1]], 0.25),  # a block
        ([[12, 10, 11, 1], [6, 0, 0, 0]], 0.5),
        ([[12, 1, 2, 0], [5, 4, 0, 0]], 0),  # small tiles lie anywhere
        ([[0, 0, 0, 0], [0, 6, 0, 0]], 1),
    ],
)
def test_edge_counts_the_cells_that_lack_the_tile_of_their_rank_in_any_orientation(top_rows, cost):
    board = np.array([*top_rows, [0] * 4, [0] * 4])
    for image in (np.rot90(grid, turns) for grid in (board, board.T) for turns in range(4)):
        assert Reward({"edge": 1})(arriving_at(image.tolist(), gain=0)) == [-cost]


def test_game_over_costs_only_the_move_that_ends_the_game():
    batch = GameBatch(np.arange(2))
    last = [
        [0, 3, 4, 5],
        [6, 7, 8, 9],
        [3, 4, 5, 6],
        [7, 8, 9, 10],
    ]  # left leaves one cell, beside a 5 and a 9
    batch.start(np.arange(2), np.array([last, np.diag([0, 1, 0, 0])]))
    assert Reward({"game_over": 5})(batch.play(np.array([2, 2]))).tolist() == [-5, 0]


def test_the_stock_baseline_plays_the_same_game():
    env, batch = stock.StockEnv({"score": 1}), GameBatch([0])
    env.reset(seed=0)
    random, over = np.random.default_rng(0), False
    while not over:
        batch.start(np.array([0]), env.board)
        assert env.action_masks().tolist() == batch.legal[0].tolist()
        move = random.choice(np.flatnonzero(batch.legal[0]))
        slid, _ = stock.slide(env.board, move)
        _, gain, over, _, _ = env.step(move)
        assert gain == batch.play(np.array([move])).gains[0]
        assert (env.board != slid).sum() == (batch.boards[0] != slid).sum() == 1


def test_a_term_of_ones_own_is_a_function():
    reward = Reward({"mine": 0.5, "survival": 1}, {"mine": lambda transition: transition.boards[:, 0, 0]})
    assert reward(arriving_at([[7] * 4] * 4, 0)).tolist() == [4.5]


def test_a_faulty_term_is_named():
    with pytest.raises(InputError, match=r"mine.*one number per game"):
        Reward({"mine": 1}, {"mine": lambda transition: transition.boards.max()})(
            arriving_at([[7] * 4] * 4, 0)
        )
