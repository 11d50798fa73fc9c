"""Own metrics and other odds score a finished run again, and never train it."""

import pytest

import twenty48
from tests.commands import job, plan, train
from twenty48.core.errors import InputError
from twenty48.game.settings import Game
from twenty48.runs.wandb_copies import final_numbers
from twenty48.storage import record

TEACHER = ["+exp=teacher", "steps=20k", "eval.times=1"]


def metric(name, target):
    return f"+eval.metrics.{name}._target_=my_metrics.{target}"


def summary(output_dir, *words):
    asked = job(output_dir, *TEACHER, *words)
    return asked.scores(asked.result())


def test_a_new_or_edited_metric_scores_the_run_again(write, tmp_path):
    folder = train(tmp_path, *TEACHER)
    games = record.read_games(folder)
    source = "def top(games, shift=0):\n return (2.0 ** games.final_boards.max((1, 2))).mean() + shift\n"
    write("my_metrics.py", source + "def work(games):\n    return (games.scores - games.moves).sum()\n")
    words = [metric("top", "top"), metric("work", "work")]
    assert summary(tmp_path, *words) is None and train(tmp_path, *TEACHER, *words) == folder
    assert summary(tmp_path, *words)["top"] == games["max_tile"].mean()
    assert summary(tmp_path, *words)["work"] == (games["score"] - games["moves"]).sum()

    train(tmp_path, *TEACHER, *words, "+eval.metrics.top.shift=1")
    assert summary(tmp_path, *words, "+eval.metrics.top.shift=1")["top"] == games["max_tile"].mean() + 1
    assert summary(tmp_path, *words)["top"] == games["max_tile"].mean()  # which another study may need

    write("my_metrics.py", source + "def work(games):\n    return float('nan')\n")
    assert summary(tmp_path, *words) is None and train(tmp_path, *TEACHER, *words) == folder
    assert summary(tmp_path, *words)["work"] is None and len(record.read_info(folder).starts) == 1


@pytest.mark.parametrize(
    ("name", "body", "fault"),
    [
        ("mine", "games.scores", r"eval.metrics.mine: my_metrics.f should give one number, but gave ndarray"),
        ("mine", "None", "should give one number, but gave None"),
        ("mine", "'3'", "should give one number, but gave '3'"),
        ("mine", "games.boards", r"raised AttributeError.*\(my_metrics.py, line 2\)"),
        ("score_mean", "1", "eval.metrics.score_mean.*that name is taken"),
        ("auc", "1", "that name is taken"),
    ],
)
def test_a_bad_metric_is_refused_before_training(name, body, fault, write, tmp_path):
    write("my_metrics.py", f"def f(games):\n    return {body}\n")
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, *TEACHER, metric(name, "f"))


def test_a_small_boards_run_reports_tiles_that_suit_it_and_its_model_plays_no_other(tmp_path):
    folder = train(tmp_path, *TEACHER, "game=3x3", "judge=null")
    tiles = [f"tile_{tile}" for tile in (32, 64, 128, 256, 512, 1024)]
    assert [key for key in record.read_result(folder).evaluation if key.startswith("tile_")] == tiles
    assert record.read_metrics(folder)[-2]["play/tile_32"] > 0
    assert twenty48.load(folder).game == Game(rows=3, columns=3)
    with pytest.raises(InputError, match="plays only on a 3x3 board"):
        twenty48.load(folder, game={"rows": 4})


def test_other_odds_are_an_evaluation_of_their_own(tmp_path):
    folder = train(tmp_path, *TEACHER)
    usual = record.read_games(folder)
    assert train(tmp_path, *TEACHER, "eval.game.four_chance=1") == folder
    first, second = (each.eval for each in record.read_result(folder).evaluations.values())
    assert second.settings == first.settings | {"eval.game.four_chance": 1}
    assert (record.read_games(folder, first.name)["score"] == usual["score"]).all()
    # Without twos, no merge makes a 4.
    assert not (record.read_games(folder, second.name)["score"] % 8).any() and (usual["score"] % 8).any()
    assert job(tmp_path, *TEACHER, "eval.game.four_chance=0.1").evaluation == first
    tracked = final_numbers(record.read_result(folder))
    assert tracked["eval/score_mean"] == usual["score"].mean() != tracked["eval_100_fours/score_mean"]
    assert len(record.read_info(folder).starts) == 1
