from collections import defaultdict

import numpy as np
import pytest

import twenty48
from tests import reference
from tests.commands import plan, train
from twenty48.core.errors import InputError
from twenty48.evaluation.loading import save_model
from twenty48.evaluation.objective import Objective
from twenty48.game.batch import step
from twenty48.learners.ntuple import td
from twenty48.learners.ntuple.folding import folded
from twenty48.learners.ntuple.learner import TeacherLearner
from twenty48.learners.ntuple.network import BASELINE_SIZE, Network, afterstate_values, layout
from twenty48.learners.ntuple.settings import ModelSpec, Tables
from twenty48.storage import record
from twenty48.storage.files import read_arrays, read_json, write_arrays
from twenty48.storage.migrations import FORMATS

TUPLES = ["0123", "456", "0145", "10", "5", "654a9", "3210/32", "465/4", "654a9/64", "fb/16384"]
TABLES = Tables(tuples=TUPLES, stage_tiles=[256, 16384])
WEIGHTS = np.random.default_rng(0).normal(size=TABLES.size).astype(np.float32)
BOARDS = reference.random_boards(200)
NONE = np.zeros(0, np.float32)


def new_player(seed):
    return td.Player(*(array[0] for array in td.new_players(np.array([seed]))))


def plain_baseline_index(board):
    return min(sum(2 ** int(exponent) for exponent in board.flat if exponent) // 8, BASELINE_SIZE - 1)


def plain_indices(board, tables, traded=True):
    offset = tables.stage_size * sum(2 ** int(board.max()) >= tile for tile in tables.stage_tiles)
    for text, size in zip(tables.tuples, tables.table_sizes, strict=True):
        cells, alike = [*text.split("/"), 0][:2]
        for image in reference.images(board):
            exponents = [min(int(image.flat[int(cell, 16)]), 15) for cell in cells]
            exponents = [1 if e and 2**e <= int(alike) else e for e in exponents]
            places = [0, 1, 4, 5, 8, 9, 12, 13], [2, 3, 6, 7, 10, 11, 14, 15]  # of low and of high digits
            if traded and len(cells) > 4:
                places = [0, 1, 4, 5, 2, 3, 12, 13], [8, 9, 6, 7, 10, 11, 14, 15]
            yield offset + sum(
                e % 4 * 4**low + e // 4 * 4**high for e, low, high in zip(exponents, *places, strict=False)
            )
        offset += size


def test_values_match_the_reference():
    baseline = np.random.default_rng(2).normal(size=BASELINE_SIZE).astype(np.float32)
    expected = [
        WEIGHTS[list(plain_indices(board, TABLES))].sum() + baseline[plain_baseline_index(board)]
        for board in BOARDS
    ]
    np.testing.assert_allclose(
        afterstate_values(Network(WEIGHTS, layout(TABLES), baseline), BOARDS), expected, atol=1e-4
    )


def test_tables_of_earlier_formats_keep_each_boards_entries(tmp_path, monkeypatch):
    tables = Tables(tuples=["01", "654a9"], stage_tiles=[256])
    weights = WEIGHTS[: tables.size]
    arrays = {"weights": weights, "coherence": np.stack([weights, -weights], axis=1).ravel()}
    with monkeypatch.context() as patch:
        patch.setitem(FORMATS, "model", 4)
        patch.setitem(FORMATS, "checkpoint", 2)
        patch.setattr("twenty48.evaluation.loading.stable_name", lambda path: path)  # as those releases wrote
        spec = ModelSpec(**tables.model_dump(), objective=Objective())
        save_model(tmp_path, "twenty48.learners.ntuple.agent.load_agent", spec, arrays | {"baseline": NONE})
        write_arrays(tmp_path / record.CHECKPOINT, "checkpoint", arrays, {"learner": {}, "train_seconds": 0})
    (tmp_path / record.CONFIG).write_text(f"{{learner: teacher, teacher: {{tuples: {tables.tuples}}}}}")
    old, new = (np.array([[*plain_indices(b, tables, traded)] for b in BOARDS]) for traded in (False, True))
    np.testing.assert_allclose(twenty48.load(tmp_path).value(BOARDS), weights[old].sum(axis=1), atol=1e-4)
    found = read_arrays(tmp_path / record.CHECKPOINT, "checkpoint")[0]
    assert (found["weights"][new] == weights[old]).all()
    assert (found["coherence"][2 * new + 1] == -weights[old]).all()


def test_folding_keeps_the_values_with_fewer_tuples():
    fewer, weights = folded(TABLES, WEIGHTS)
    assert fewer.tuples == ["0123", "0145", "654a9", "fb"]
    expected = afterstate_values(Network(WEIGHTS, layout(TABLES)), BOARDS)
    np.testing.assert_allclose(
        afterstate_values(Network(weights, layout(fewer)), BOARDS), expected, atol=1e-4
    )


@pytest.mark.parametrize(
    ("coherent", "decay", "horizon", "baseline_rate", "move_reward"),
    [
        (False, 0.0, 1, 0.0, 0.0),
        (False, 0.5, 8, 0.0, 0.0),
        (True, 0.5, 8, 0.0, 0.0),
        (True, 0.5, 8, 0.1, 25.0),
    ],
)
def test_training_matches_the_reference(coherent, decay, horizon, baseline_rate, move_reward):
    tables, rate, moves = Tables(tuples=["0123", "0145/8"], stage_tiles=[]), 0.3, 16
    start = np.random.default_rng(1).normal(0, 5, tables.size).astype(np.float32)
    player = new_player(5)
    player.board[0] = [[7, 5, 3, 1], [6, 4, 0, 0], [0, 2, 0, 0], [0, 0, 0, 0]]  # no two moves tie by symmetry
    board, state = player.board.copy(), player.generator.copy()
    weights, coherence = start.copy(), np.zeros(2 * tables.size * coherent, np.float32)
    baseline = np.zeros(BASELINE_SIZE if baseline_rate else 0, np.float32)
    rule = td.Rule(rate, decay, horizon, 0.0, baseline_rate, move_reward)
    td.train(Network(weights, layout(tables), baseline), coherence, rule, player, moves)

    expected, signed, absolute = start.astype(float), defaultdict(float), defaultdict(float)
    expected_baseline = np.zeros(BASELINE_SIZE)

    def value(after):
        return (
            expected[list(plain_indices(after, tables))].sum()
            + expected_baseline[plain_baseline_index(after)]
        )

    def best():
        return max(
            ((move_reward or gain) + value(after), move, move_reward or gain)
            for move, (after, gain) in reference.legal_slides(board[0]).items()
        )

    for _ in range(moves // horizon):
        played = []
        for _ in range(horizon):
            _, move, gain = best()
            played.append((reference.slide(board[0], move)[0], gain))
            step(board, state, np.array([move]))
        target = best()[0]
        for after, gain in reversed(played):
            updated = value(after)
            error = target - updated
            expected_baseline[plain_baseline_index(after)] += baseline_rate * error
            for i in plain_indices(after, tables):
                change = rate / 16 * error * (abs(signed[i]) / absolute[i] if coherent and absolute[i] else 1)
                expected[i], updated = expected[i] + change, updated + change
                signed[i], absolute[i] = signed[i] + error, absolute[i] + abs(error)
            target = gain + decay * target + (1 - decay) * updated
    assert (player.board == board).all()
    np.testing.assert_allclose(weights, expected, atol=2e-3)
    np.testing.assert_allclose(baseline, expected_baseline[: len(baseline)], atol=2e-3)


def play_without_learning(player, rule, moves):
    tables = Tables(tuples=["01"], stage_tiles=[])
    td.train(
        Network(np.zeros(tables.size, np.float32), layout(tables), NONE),
        NONE,
        rule,
        player,
        moves,
    )


@pytest.mark.parametrize("is_retry", [False, True])
def test_making_the_top_tile_downgrades_a_game_and_ends_a_retry(is_retry):
    player = new_player(0)
    player.board[0], player.counts[td.IS_RETRY] = [[9, 9, 0, 0], [0] * 4, [0] * 4, [0] * 4], is_retry
    rule = td.Rule(0.0, 0.0, 4, 0.0, downgrade_exponent=10)
    play_without_learning(player, rule, 4)
    assert player.board.max() in ((1, 2) if is_retry else (9,))
    play_without_learning(player, rule, 1000)
    assert (player.recent[0, 1] == 10) != is_retry


def test_retries_are_not_scored():
    def games_finished(retry):
        player = new_player(0)
        play_without_learning(player, td.Rule(0.0, 0.0, 4, retry), 200_000)
        return player.recent[: player.counts[td.GAMES], 0]

    plain, retried = games_finished(0.0), games_finished(0.95)
    assert len(retried) < 0.7 * len(plain)
    assert retried.mean() == pytest.approx(plain.mean(), rel=0.1)


def test_a_stage_starts_from_the_weights_below_it(tmp_path):
    learner = TeacherLearner(
        plan(tmp_path, "+exp=teacher", "steps=2000", "teacher.stages=[{tile:1024,start:0.5}]").config,
        tmp_path,
    )
    first, second = learner.weights.reshape(2, -1)
    while learner.steps < 1000:
        assert not second.any()
        learner.advance()
    assert first.any() and (first == second).all()


@pytest.mark.parametrize("threads", [1, 2])
def test_the_smoke_teacher_learns(tmp_path, threads):
    folder = train(tmp_path, "+exp=teacher", f"threads={threads}", "eval.times=0")
    assert record.read_result(folder).steps == 1_000_000
    assert record.read_result(folder).score_mean > 10_000
    assert twenty48.load(folder).search.depth == 1 and twenty48.load(folder, depth=3).search.depth == 3
    never_met = np.diag([13, 12, 0, 0])[None].astype(np.uint8)
    assert twenty48.load(folder).value(never_met) > 0  # or a search would rather lose


def test_divergence_fails_the_run(tmp_path):
    folder = train(
        tmp_path, "+exp=teacher", "teacher.coherence=false", "teacher.learning_rate=50", status="failed"
    )
    assert "diverged" in record.read_result(folder).error


def test_tables_that_cannot_fit_are_refused_with_their_size(tmp_path):
    with pytest.raises(InputError, match=r"needs 103\.1 GB"):
        plan(tmp_path, "+exp=teacher", "teacher.tuples=['01234567','89abcdef']")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0123/", "as in '0123'"),
        ("/32", "as in '0123'"),
        ("012345678", "up to 8 cells"),
        ("0120/32", "each cell once"),
        ("0123/5", "a tile from 4 to 16384"),
        ("0123/0", "a tile from 4 to 16384"),
        ("0123/32768", "a tile from 4 to 16384"),
    ],
)
def test_a_bad_tuple_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        plan(tmp_path, "+exp=teacher", f"teacher.tuples=['{text}']")


def test_a_teacher_plays_what_its_coarse_tuples_learned_without_looking_them_up(tmp_path):
    words = (
        "+exp=teacher",
        "steps=20k",
        "teacher.baseline_rate=0",
        "teacher.tuples=['0123','0145/8','0123/8']",
    )
    learner = TeacherLearner(plan(tmp_path, *words).config, tmp_path)
    while not learner.finished:
        learner.advance()
    learner.save()
    assert read_json(tmp_path / record.MODEL_SPEC, "model")["spec"]["tuples"] == ["0123", "0145"]
    expected = afterstate_values(Network(learner.weights, layout(learner.tables)), BOARDS)
    assert expected.any()
    np.testing.assert_allclose(twenty48.load(tmp_path).value(BOARDS), expected, rtol=1e-4, atol=1e-2)
