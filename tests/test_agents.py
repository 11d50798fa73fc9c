import numpy as np
import pytest
import torch

import twenty48
from tests import reference
from tests.commands import command
from twenty48.core.errors import InputError
from twenty48.evaluation.games import Games, play_games
from twenty48.evaluation.loading import agent_names
from twenty48.evaluation.scores import summarise
from twenty48.game.batch import legal_moves

BOARDS = reference.playable_boards(60, largest=15)


@pytest.mark.parametrize("name", sorted({*agent_names()} - {"perfect"}))
def test_every_named_agent_plays_legal_moves_and_gives_probabilities(name):
    agent, legal = twenty48.load(name), legal_moves(BOARDS)
    assert legal[np.arange(len(BOARDS)), agent.act(BOARDS)].all()
    for board, allowed in zip(BOARDS[:10], legal, strict=False):
        decision = agent.decide(board.tolist())
        assert list(decision) == ["UP", "DOWN", "LEFT", "RIGHT"]
        assert np.dot(list(decision.values()), allowed) == pytest.approx(1)


@pytest.mark.parametrize(
    ("board", "fault"),
    [
        ([1] * 16, r"shape \(rows, columns\), each from 2 to 4, not \(16,\)"),
        ([[1, 2], [3]], "rows differ"),
        ([[2, 4, 2048, 0]] * 4, "not tile values"),
        ([[1.5, 0, 0, 0]] * 4, "whole numbers"),
        ([[np.nan, 0, 0, 0]] * 4, "whole numbers"),
        ([[-1, 0, 0, 0]] * 4, "negative"),
        ([["2", "", "", ""]] * 4, "numbers"),
        ([[1, 2, 1, 2], [2, 1, 2, 1]] * 2, "the game is over"),
        ([[0] * 4] * 4, "no tiles"),
    ],
)
def test_decide_names_the_fault(board, fault):
    with pytest.raises(InputError, match=fault):
        twenty48.load("greedy").decide(board)


@pytest.mark.parametrize("name", ["legal_moves", "afterstates", "preferences"])
def test_boards_in_any_form_get_the_right_answer_or_an_error(name):
    function = getattr(twenty48.load("ppo") if name == "preferences" else twenty48, name)
    turned = np.rot90(BOARDS, axes=(1, 2))
    expected = function(turned.copy())
    for boards in (turned, turned.tolist(), turned.astype(np.int64), torch.tensor(turned.copy())):
        np.testing.assert_equal(function(boards), expected)
    for boards, fault in [(BOARDS[0], "in a list"), (BOARDS[:, :1], "shape"), (BOARDS + 18, "exponent")]:
        with pytest.raises(ValueError, match=fault):
            function(boards)


def test_random_play_scores_what_it_is_known_to():
    games = play_games(twenty48.load("random"), range(4000))
    assert games.score.mean() == pytest.approx(1090, abs=35)
    assert set(twenty48.load("random").act([[[0] * 4, [0, 1, 0, 0], [0] * 4, [0] * 4]] * 99)) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_a_game_depends_on_its_seed_alone(name):
    together = play_games(twenty48.load(name), range(30))
    in_turns = play_games(twenty48.load(name), range(30)[::-1], batch=7)
    assert (np.array(together) == np.array(in_turns)[:, ::-1]).all()


def test_the_summary_of_known_games():
    summary = summarise(Games(*np.array([[0, 1, 2], [100, 200, 600], [256, 512, 2048], [1, 2, 3]])))
    assert (summary["score_mean"], summary["score_median"], summary["score_best"]) == (300, 200, 600)
    assert summary["score_high"] == pytest.approx(300 + 4.3027 * 264.575 / 3**0.5, rel=1e-4)
    assert [summary[f"tile_{tile}"] for tile in (512, 1024, 2048, 4096)] == [2 / 3, 1 / 3, 1 / 3, 0]


def test_the_evaluate_command_writes_the_games_that_it_sums_up(tmp_path):
    output = command("evaluate", "agent=greedy", "games=1e2", f"out={tmp_path / 'my games, all.csv'}")
    scores = np.loadtxt(tmp_path / "my games, all.csv", delimiter=",", skiprows=1)[:, 1]
    assert f"over 100 games: {scores.mean():,.0f}" in output


def test_a_missing_agent_is_named():
    assert command("evaluate", "agent=no/such run", code=2).startswith("error: no agent at no/such run")
    with pytest.raises(InputError, match="GreedyAgent takes no option depth"):
        twenty48.load("greedy", depth=2)
