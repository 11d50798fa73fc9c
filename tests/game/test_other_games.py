"""Other boards and other odds, from the environments to the commands. The rules have tests of their own."""

from unittest.mock import MagicMock

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import twenty48
from tests import reference
from tests.commands import plan, train
from twenty48.commands.evaluate import EvaluateSettings, evaluate
from twenty48.commands.play import PlaySettings, play
from twenty48.commands.terminal.positions import parse_board
from twenty48.core.errors import InputError
from twenty48.data.dataset import Dataset
from twenty48.envs.batch import GameBatch
from twenty48.envs.rewards import Reward
from twenty48.envs.sb3 import Game2048VecEnv
from twenty48.evaluation.games import play_games
from twenty48.game.render import board_text
from twenty48.game.settings import SHAPES, Game
from twenty48.learners.ntuple.network import Network, afterstate_values, layout
from twenty48.learners.ntuple.settings import Tables
from twenty48.learners.settings import Tracker
from twenty48.reports.web.replays import median_replays
from twenty48.runs import wandb_copies
from twenty48.storage import record
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.plan import refuse_idle_keys

ONLY_FOURS = Game(rows=4, columns=3, four_chance=1)
WORDS = ["game=4x3", "game.four_chance=1"]


@pytest.mark.parametrize(
    ("name", "options", "scores"),
    [
        ("random", {}, [1320, 1468, 2520, 292]),
        ("greedy", {}, [3332, 1704, 4392, 6820]),
        ("expectimax", {"depth": 2}, [32688, 52576, 67624, 6604]),
    ],
)
def test_standard_games_are_those_that_release_0_4_0_played(name, options, scores):
    assert play_games(twenty48.load(name, **options), [0, 1, 1_000_000, 2**63 + 5]).score.tolist() == scores


def test_each_environment_plays_the_game():
    single = gymnasium.make("twenty48/Game2048-v0", **dict(ONLY_FOURS))
    check_env(single.unwrapped, skip_render_check=True)
    assert single.observation_space.shape == (16, 4, 3)
    options = dict(ONLY_FOURS) | {"observation": "exponents"}
    vector, sb3 = gymnasium.make_vec("twenty48/Game2048-v0", 4, **options), Game2048VecEnv(4, **options)
    single.reset(seed=0)
    seen = [*vector.reset(seed=0)[0], *sb3.reset()]
    for moves in np.random.default_rng(0).integers(4, size=(200, 4)):
        seen += [*vector.step(moves)[0], *sb3.step(moves)[0], single.step(moves[0])[4]["board"]]
    assert np.shape(seen)[1:] == (4, 3) and not (np.array(seen) == 1).any()
    with pytest.raises(InputError, match=r"shape \(4, 3\), not \(3, 4\)"):
        single.reset(options={"board": np.ones((3, 4))})
    with pytest.raises(InputError, match="rows=5: a board has 2 to 4 rows"):
        gymnasium.make("twenty48/Game2048-v0", rows=5)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_reward_terms_count_the_boards_own_cells(shape):
    batch = GameBatch(np.arange(50), Game(rows=shape[0], columns=shape[1]))
    batch.start(np.arange(50), reference.random_boards(50, largest=9, shape=shape))
    transition = batch.play(np.arange(50) % 4)
    empty, monotonicity = Reward({"empty": 1, "monotonicity": 1}).parts(transition)
    for i, board in enumerate(transition.boards.astype(int)):
        steps = [np.diff(line) for line in [*board, *board.T]]
        ordered = sum(max((step >= 0).sum(), (step <= 0).sum()) for step in steps) / sum(map(len, steps))
        assert (empty[i], monotonicity[i]) == pytest.approx(((board == 0).mean(), ordered))


@pytest.mark.parametrize(("board", "cost"), [([[9, 8, 7], [1, 2, 6]], 0), ([[9, 8, 1], [0, 0, 6]], 1 / 3)])
def test_edge_counts_the_boards_own_top_row(board, cost):
    batch = GameBatch([0], Game(rows=2, columns=3))
    for image in reference.images(np.array(board, np.uint8)):
        transition = batch.play(np.array([0]))._replace(boards=np.array([image]))
        assert Reward({"edge": 1}).parts(transition) == pytest.approx(-cost)


@pytest.mark.parametrize("tuples", [["014"], ["014", "50"]])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_tuples_read_each_image_of_the_board_equally_often(shape, tuples):
    tables = Tables(tuples=tuples, stage_tiles=[], game=Game(rows=shape[0], columns=shape[1]))
    weights = np.random.default_rng(0).normal(size=tables.size).astype(np.float32)
    boards, shape = reference.random_boards(20, largest=9, shape=shape), layout(tables)

    def entries(image):
        for cells, offset in zip(tuples, [0, tables.table_sizes[0]], strict=False):
            exponents = [int(image[divmod(int(cell), 4)]) for cell in cells]
            digits = zip(exponents, (0, 1, 4), strict=False)
            yield weights[offset + sum((e % 4 + 16 * (e // 4)) * 4**place for e, place in digits)]

    expected = [np.mean([[*entries(image)] for image in reference.images(board)]) for board in boards]
    found = afterstate_values(Network(weights, shape), boards) / (4 * len(shape.blocks))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_default_tuples_cover_each_board(tmp_path):
    for rows, columns in SHAPES:
        words = ["+exp=teacher", "budget=quick", f"game.rows={rows}", f"game.columns={columns}", "judge=null"]
        config = plan(tmp_path, *words).config
        read = {*layout(config.tables).blocks[:, :2].flat}
        assert read == {4 * row + column for row in range(rows) for column in range(columns)}
    assert config.teacher == plan(tmp_path, *words, "tuples=8x6").config.teacher
    small = plan(tmp_path, "+exp=teacher_small", "budget=quick").config
    assert small.teacher == plan(tmp_path, *words, "tuples=4x6").config.teacher


@pytest.fixture(scope="module")
def dataset(outputs):
    return train(outputs, "+exp=labels_deep", *WORDS, "labels.crowded.starts=1", "steps=500")


@pytest.fixture(scope="module")
def teacher(outputs, dataset):
    return train(outputs, "+exp=teacher", *WORDS)


def test_a_dataset_and_its_teacher_are_made_in_the_runs_game(dataset, teacher):
    data = Dataset(dataset)
    boards = data.training_rows(np.arange(data.training_size)).boards
    assert data.manifest.game == twenty48.load(teacher).game == ONLY_FOURS
    assert boards.shape[1:] == (4, 3) and not (boards == 1).any()
    # With only fours every tile is doubled, and so every score is a multiple of 8.
    games = record.read_games(teacher)
    assert not (games["score"] % 8).any()
    assert (
        games["score"].mean()
        > 2 * play_games(twenty48.load("greedy"), range(50), game=ONLY_FOURS).score.mean()
    )


def test_an_agent_plays_other_odds_but_no_other_board(teacher):
    agent = twenty48.load(teacher)
    assert (play_games(agent, range(20), game={"four_chance": 0}).score % 8).any()
    with pytest.raises(InputError, match="plays only on a 4x3 board, and the game is 4x4"):
        twenty48.load(teacher, game={"columns": 4})
    with pytest.raises(InputError, match=r"shape \(N, 4, 3\)"):
        agent.act(reference.playable_boards(5))


def test_replays_follow_the_runs_game(teacher, capsys):
    (arm,) = twenty48.results(teacher).comparison().arms
    (replay,), skipped = median_replays({"teacher": arm}, 600)
    assert replay["shape"] == (4, 3) and not skipped
    play(PlaySettings(**Composer("play", []).values([f"agent={teacher}", "seed=median"])))
    printed = capsys.readouterr().out
    assert f"Game over: score {replay['scores'][-1]:,}" in printed and "another course" not in printed


def test_evaluate_names_the_game_and_gives_no_heuristics_regret_in_points(teacher, capsys):
    words = [f"agent={teacher}", "game.four_chance=0.5", "games=1", "judge=corner"]
    evaluate(EvaluateSettings(**Composer("evaluate", []).values(words)))
    printed = capsys.readouterr().out
    assert "Game: 4x3 with 50% fours. The agent was made for 4x3 with 100% fours." in printed
    assert "in the judge's own units" in printed


def test_a_replay_has_the_odds_of_its_evaluation(tmp_path, capsys):
    folder = train(tmp_path, "+exp=teacher", *WORDS, "steps=1000", "eval.game.four_chance=0.5")
    play(PlaySettings(**Composer("play", []).values([f"agent={folder}", "seed=best"])))
    assert f"Game over: score {record.read_games(folder)['score'].max():,}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("+exp=runD game.rows=5", "game.rows=5: a board has 2 to 4 rows"),
        ("+exp=teacher game.rows=5", "game.rows=5: a board has 2 to 4 rows"),
        ("+exp=teacher eval.game=3x3", "scored on its own board: set only eval.game.four_chance"),
        ("+exp=teacher +eval.game.rows=3", "scored on its own board"),
        ("+exp=runD game.four_chance=10", "game.four_chance=10"),
        ("+exp=teacher game=2x3 tuples=4x6", "cell 3 of 012345 is outside the board of 2x3"),
        (
            "+exp=teacher_endgames game.four_chance=0.5",
            "only the standard game, and this one is 4x4 with 50%",
        ),
        ("+exp=endgame_table game=2x3", "only the standard game"),
        (
            "+exp=labels game=2x3 labels.teacher.agent=student",
            "student: this agent plays only on a 4x4 board",
        ),
        ("+exp=labels labels.teacher.agent={teacher}", "plays only on a 4x3 board"),
        ("+exp=labels game=4x3 labels.relabel={dataset}", "a dataset of the game 4x3 with 100% fours"),
        ("+exp=labels labels.teacher.agent.make=['+exp=teacher','game=2x3']", "recipe is for the game 2x3"),
    ],
)
def test_what_does_not_suit_the_game_is_refused_before_training(words, fault, teacher, dataset, tmp_path):
    words = words.format(teacher=teacher, dataset=dataset)
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, *words.split())


def test_downgrading_from_a_tile_that_the_board_cannot_hold_is_refused(tmp_path):
    words = ["+exp=teacher", "game=2x3", "judge=null"]
    refuse_idle_keys([plan(tmp_path, *words, "teacher.objective.downgrade_from=128")])
    with pytest.raises(InputError, match="no effect on 2x3, which has no tile above 128"):
        refuse_idle_keys([plan(tmp_path, *words, "teacher.objective.downgrade_from=256")])


def test_wandb_groups_each_game_apart(teacher, tmp_path, monkeypatch):
    monkeypatch.setattr(wandb_copies, "Session", session := MagicMock())
    upload = wandb_copies.run_upload(teacher, Tracker(name="wandb"), {}, {})
    wandb_copies.RunCopy(teacher, upload, "offline", tmp_path)
    assert session.call_args.kwargs["group"] == "teacher on 4x3 with 100% fours"


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_positions_are_read_for_the_games_board(shape):
    game, board = Game(rows=shape[0], columns=shape[1]), np.zeros(shape, np.uint8)
    board[0, :2], board[-1, -1] = (5, 3), 1
    table = "\n".join("|" + "|".join(str(2**e) if e else " " for e in row) + "|" for row in board.tolist())
    rows = ["".join(map(str, row)) for row in board]
    for text in (board_text(board), table, repr(board), "".join(rows), "/".join(rows)):
        assert parse_board(text, game).tolist() == board.tolist()
    with pytest.raises(InputError, match=r"no game has room|is not a tile"):
        parse_board(f"{2 ** (game.cells + 2)}" + " ." * (game.cells - 1), game)
