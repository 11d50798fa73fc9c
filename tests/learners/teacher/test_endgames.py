import itertools
import shutil
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import twenty48
from tests import reference
from tests.commands import job, plan, train
from twenty48.core.errors import InputError
from twenty48.evaluation.objective import Objective
from twenty48.game.batch import legal_moves, step
from twenty48.game.generators import generators
from twenty48.game.jit import set_threads
from twenty48.game.symmetry import transform, transform_per_move
from twenty48.learners.endgame.learner import EndgameLearner
from twenty48.learners.ntuple import td
from twenty48.learners.ntuple.network import Network, afterstate_values, layout
from twenty48.learners.ntuple.settings import Endgames, Tables
from twenty48.search.endgames.agent import EndgameAgent
from twenty48.search.endgames.index import CERTAIN
from twenty48.search.endgames.lookup import move_chances, solved
from twenty48.search.endgames.settings import Endgame
from twenty48.search.endgames.solver import Solver
from twenty48.storage import record
from twenty48.storage.files import file_digest, read_arrays
from twenty48.sweeps.adapter.composer import Composer

NONE = np.zeros(0, np.float32)
CORNER = "####/####/##../#..."  # five free cells


def endgame(*layouts, images=False, goal=16, slack=6):
    return Endgame(formation={"layouts": layouts, "images": images}, goal=goal, slack=slack)


def solve(problem):
    layers = [*map(Solver(problem).solve, reversed(range(problem.layers)))]
    return solved([problem], [np.concatenate(layers[::-1])])


def board_of(problem, free, number=0):
    """With distinct large tiles, of which the smallest is the goal."""
    large, board = problem.formation.large[number], np.zeros(16, np.uint8)
    board[large], board[~large] = problem.exponent + np.arange(large.sum())[::-1], free
    return board.reshape(4, 4)


def plain_move_chances(problem):
    drawn = problem.formation.large.reshape(-1, 4, 4)
    allowed = {
        each.tobytes()
        for large in drawn
        for each in (reference.images(large) if problem.formation.images else [large])
    }

    @cache
    def of_moves(cells):
        slides = reference.legal_slides(np.frombuffer(cells, np.uint8).reshape(4, 4))
        return [of_afterstate(slides[move][0]) if move in slides else 0 for move in range(4)]

    def of_afterstate(board):
        large = board > problem.exponent
        if large.tobytes() not in allowed:
            return 0
        if (board == problem.exponent).any():
            return 1 if small_sum(board) <= problem.goal + problem.slack else 0
        return sum(
            chance * max(of_moves(spawned.tobytes()))
            for spawned, chance in reference.spawns(board)
            if small_sum(spawned) <= problem.goal + problem.slack
        )

    def small_sum(board):
        return sum(2 ** int(tile) for tile in board.flat if 0 < tile <= problem.exponent)

    return lambda board: of_moves((board + (board >= problem.exponent)).tobytes())


@pytest.mark.parametrize(
    "problem",
    [
        endgame(CORNER),
        endgame(CORNER, "####/####/.##./#...", "####/####/##../.#.."),
        endgame("####/####/###./....", images=True),
        endgame("####/####/####/#...", goal=8, slack=0),
    ],
    ids=["frozen", "shifting", "images", "no slack"],
)
def test_a_table_matches_the_plain_solver_in_every_orientation(problem):
    set_threads(2)
    tables, plain = solve(problem), plain_move_chances(problem)
    fillings = [
        free
        for free in itertools.product(range(problem.exponent), repeat=problem.formation.free)
        if sum(2**tile for tile in free if tile) <= problem.goal + problem.slack
    ]
    numbers = range(len(problem.formation.layouts))
    boards = np.array([board_of(problem, free, number) for free in fillings for number in numbers])
    assert len(boards) == problem.size == len(tables.chances[0])
    expected = np.array([plain(board) for board in boards])
    assert ((expected > 0.01) & (expected < 0.99)).any()
    symmetries = np.arange(len(boards)) % 8
    found = move_chances(tables, transform(boards, symmetries))
    np.testing.assert_allclose(found, transform_per_move(expected, symmetries), atol=5 / CERTAIN)


def test_a_stored_table_keeps_its_meaning():
    """Never regenerate it: add a file for a new format."""
    arrays, facts = read_arrays(Path(__file__).parents[2] / "runs/stored/table1" / record.TABLE, "table")
    problem = Endgame(**facts["endgame"])
    fillings = np.random.default_rng(0).choice([0, 1, 1, 2], (100, problem.formation.free))
    boards = np.array([board_of(problem, free, number % 2) for number, free in enumerate(fillings)])
    expected = np.array([*map(plain_move_chances(problem), boards)])
    assert expected.any()
    found = move_chances(solved([problem], [arrays["chances"]]), boards)
    np.testing.assert_allclose(found, expected, atol=5 / CERTAIN)


@pytest.fixture(scope="module")
def small():
    problem = endgame("####/####", goal=128, slack=24)
    return problem, solve(problem)


def test_games_played_by_a_table_win_as_often_as_it_says(small):
    problem, tables = small
    boards = np.repeat(board_of(problem, [2, 1, 0, 1, 0, 5, 0, 6])[None], 20_000, axis=0)
    stated, states, wins = (
        move_chances(tables, boards[:1]).max().item(),
        generators(np.arange(len(boards))),
        0,
    )
    while len(boards):
        chances = move_chances(tables, boards)
        boards, states, chances = (each[chances.any(axis=1)] for each in (boards, states, chances))
        step(boards, states, chances.argmax(axis=1))
        won = (boards == problem.exponent).sum(axis=(1, 2)) == 2
        boards, states, wins = boards[~won], states[~won], wins + won.sum()
    assert 0.1 < stated < 0.95
    assert wins / 20_000 == pytest.approx(stated, abs=4 * (stated * (1 - stated) / 20_000) ** 0.5)


def test_a_table_serves_only_its_own_boards_and_larger_ones_downgraded(small):
    problem, tables = small
    board = board_of(problem, [2, 1, 0, 1, 0, 5, 0, 6])
    twins, moved, won, full = (board.copy() for _ in range(4))
    twins[0, 0], moved[1:3, 2], won[3, 0], full[3] = board[0, 1], board[2:0:-1, 2], 7, [6, 5, 6, 5]
    others = np.array([twins, moved, won, full, board - (board > 6)])
    assert legal_moves(others).any(axis=1).all() and not move_chances(tables, others).any()
    own, larger = move_chances(tables, np.array([board, board + 2 * (board > 6)], np.uint8))
    assert own.any() and (own == larger).all()


def test_a_served_afterstate_is_worth_its_chance_of_the_marked_board_and_training_learns_that(small):
    problem, tables = small
    network = Tables(tuples=["0123", "4589"], stage_tiles=[])
    weights, shape = (
        np.random.default_rng(0).uniform(90, 110, network.size).astype(np.float32),
        layout(network),
    )
    board = board_of(problem, [0, 2, 1, 1, 3, 0, 0, 0])
    weights[16**4 - 1] = 10_000  # a row of marks, so that a served move is chosen
    afterstates = np.array([reference.slide(board, move)[0] for move in range(4)])
    chances = move_chances(tables, board[None])[0]
    marked = np.where(board >= problem.exponent, board, 15)[None]
    winning = afterstate_values(Network(weights, shape, NONE), marked)
    found = afterstate_values(Network(weights, shape, tables=tables), afterstates)
    assert chances[3] > 0
    np.testing.assert_allclose(found[chances > 0], chances[chances > 0] * winning, rtol=1e-6)
    outside = reference.random_boards(20, largest=5)
    expected = afterstate_values(Network(weights, shape, NONE), outside)
    assert (afterstate_values(Network(weights, shape, tables=tables), outside) == expected).all()

    player = td.Player(*(array[0] for array in td.new_players(np.array([0]))))
    player.board[0], before = board, weights.copy()
    td.train(Network(weights, shape, NONE, tables), NONE, td.Rule(0.5, 0.0, 1, 0.0, 0.0, 25.0), player, 1)
    legal = legal_moves(player.board)[0]
    following = np.array([reference.slide(player.board[0], move)[0] for move in range(4)])[legal]
    error = (
        25
        + afterstate_values(Network(before, shape, tables=tables), following).max()
        - chances.max() * winning[0]
    )
    assert (weights - before).sum() == pytest.approx(0.5 * chances.max() * error, rel=1e-3)


def test_a_stopped_table_resumes_to_the_same_bytes_and_damage_is_refused(outputs, tmp_path):
    words = ["+exp=endgame_table", "table.goal=16"]
    whole, config = train(outputs, *words), plan(tmp_path, *words).config
    first = EndgameLearner(config, tmp_path)
    for _ in range(4):
        first.advance()
    state = first.state()
    first.advance()
    second = EndgameLearner(config, tmp_path)
    second.restore(state)
    while not second.finished:
        second.advance()
    second.save()
    path = tmp_path / record.TABLE
    assert file_digest(path) == file_digest(whole / record.TABLE)
    assert read_arrays(path, "table")[0]["chances"].nbytes == record.read_result(whole).summary["bytes"]
    for content in (path.read_bytes()[:-2] + b"\1\1", path.read_bytes()[:-2]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"table\.safetensors is damaged"):
            EndgameLearner(config, tmp_path).restore(state)


@pytest.fixture(scope="module")
def teacher(outputs):
    return train(outputs, "+exp=teacher_snake")


def test_a_teacher_shares_its_tables_and_its_folder_can_be_moved(teacher, tmp_path):
    assert (teacher / "table-0.safetensors").stat().st_nlink > 1
    moved, boards = shutil.copytree(teacher, tmp_path / "moved"), reference.playable_boards(50)
    assert (twenty48.load(moved).preferences(boards) == twenty48.load(teacher).preferences(boards)).all()
    (table := moved / "table-1.safetensors").write_bytes(table.read_bytes()[:-2] + b"\1\1")
    with pytest.raises(InputError, match=r"table-1\.safetensors is damaged"):
        twenty48.load(moved)
    table.unlink()
    with pytest.raises(InputError, match=r"cannot read .*table-1"):
        twenty48.load(moved)


@pytest.mark.parametrize("depth", [1, 2])
def test_the_agent_plays_a_best_move_of_the_table(teacher, depth):
    agent, problem = twenty48.load(teacher, depth=depth), endgame("####/##..", goal=64)
    random = np.random.default_rng(0)
    boards = np.array([board_of(problem, free) for free in random.choice([0, 0, 1, 1, 2, 3, 4], (300, 10))])
    chances = move_chances(agent.tables, boards)
    boards, chances = (each[chances.max(axis=1) > agent.least_chance] for each in (boards, chances))
    assert len(boards) > 50 and ((chances > 0) & (chances < chances.max(axis=1, keepdims=True))).any()
    assert (chances[np.arange(len(boards)), agent.act(boards)] == chances.max(axis=1)).all()
    assert (np.isfinite(agent.preferences(boards)) == legal_moves(boards)).all()


def test_students_are_not_told_to_downgrade_boards_that_a_table_serves(teacher):
    agent = twenty48.load(teacher)
    early = EndgameAgent(agent.value, agent.search, Objective(downgrade_from=1024), agent.tables, 0.25)
    assert (early.objective.downgrade_from, agent.objective.downgrade_from) == (64 << 6, 16384)


def test_a_damaged_table_is_no_input(outputs, tmp_path):
    folder = shutil.copytree(train(outputs, "+exp=endgame_table"), tmp_path / "table")
    words = ["+exp=teacher_endgames", f"teacher.endgames.tables.goal256={folder}"]
    assert job(outputs, *words).settings["teacher.endgames.tables.goal256"].startswith("table@")
    (table := folder / record.TABLE).write_bytes(table.read_bytes()[:-2] + b"\1\1")
    with pytest.raises(InputError, match="is damaged"):
        plan(outputs, *words)


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["formation.layouts=['##../##..']", "table.goal=1024"], r"takes [\d,.]+ GB; this machine"),
        (["formation.layouts=['###/###']"], "four cells"),
        (["formation.layouts=['####/##..','####/#...']"], "as many large tiles"),
        (["formation.layouts=['#...']"], "2 to 12 cells free"),
        (["table.goal=100"], "tile value"),
    ],
)
def test_a_table_that_cannot_be_built_is_refused_at_once(tmp_path, words, fault):
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, "+exp=endgame_table", *words)


@pytest.mark.parametrize(
    ("memory", "disk", "fault"),
    [(8, 6, None), (5, 6, r"need 6\.6 GB of memory"), (8, 4, r"need 5\.1 GB of disk")],
)
def test_the_quick_teacher_and_its_tables_fit_8_gb(tmp_path, monkeypatch, memory, disk, fault):
    monkeypatch.setattr("twenty48.core.machine.usable_memory", lambda: memory * 1e9)
    monkeypatch.setattr("twenty48.learners.endgame.settings.usable_memory", lambda: memory * 1e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=disk * 1e9))
    with pytest.raises(InputError, match=fault) if fault else nullcontext():
        assert len(plan(tmp_path, "+exp=teacher_snake", "budget=quick").needs) == 4


@pytest.mark.parametrize(
    ("words", "drawn"),
    [
        (["budget=quick"], "###./###."),
        (["budget=full"], "###./###."),
        (["budget=full", "formation=snake"], "####/##.."),
    ],
)
def test_the_arm_names_the_formation_of_every_table_unless_one_is_typed(words, drawn):
    values = Composer("train").values(["+exp=teacher_endgames", *words])
    recipes = values["teacher"]["endgames"]["tables"].values()
    assert [recipe["set"]["formation"]["layouts"] for recipe in recipes] == [[drawn]] * 4


def test_tables_that_would_never_be_used_are_refused(tmp_path):
    with pytest.raises(InputError, match="would never use a table"):
        plan(tmp_path, "+exp=tables_in_play", "teacher.endgames.least_chance=1")


def test_the_arms_of_the_study_differ_at_the_full_budget_too():
    def use(exp):
        values = Composer("train").values([f"+exp={exp}", "+study=endgames", "budget=full"])
        endgames = values["teacher"]["endgames"]
        return values["formation"]["layouts"], endgames["stray_cost"], endgames["least_chance"]

    assert use("teacher_snake") == (["####/##.."], 0, 0.25)
    assert use("tables_in_play") == (["####/##.."], 0, 0.25)
    assert use("tables_in_block") == (["###./###."], 40, 0.25)
    assert use("teacher_endgames") == (["###./###."], 40, 1)


def test_only_a_table_that_is_missing_needs_room_on_disk(teacher, outputs, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    plan(outputs, "+exp=teacher_snake")
    with pytest.raises(InputError, match="of disk"):
        plan(outputs, "+exp=teacher_snake", "formation.images=true")


def test_tables_are_consulted_by_name_however_they_were_typed(teacher):
    tables = {"b": "second", "a": "first"}
    use = Endgames(tables=tables, in_values=True, least_chance=0, stray_from=512, stray_cost=0)
    assert [path.parent.name for path in use.files] == ["first", "second"]
    assert twenty48.load(teacher).tables.indices.exponent.tolist() == [4, 5, 6, 3]  # goal128 to goal64


@pytest.mark.parametrize(("top_row", "cost"), [([0, 11, 10, 9], 0), ([9, 11, 0, 10], 0), (None, 40)])
def test_a_move_costs_more_while_the_large_tiles_are_astray(top_row, cost):
    tables, network = (
        solve(endgame("####/####/####/#...", goal=8, slack=0)),
        Tables(tuples=["0"], stage_tiles=[]),
    )
    weights, player = (
        np.zeros(network.size, np.float32),
        td.Player(*(a[0] for a in td.new_players(np.array([0])))),
    )
    player.board[0] = (
        [top_row, *[[0] * 4] * 3]
        if top_row
        else [[9, 10, 11, 12], [13, 0, 0, 14], [10, 0, 0, 9], [12, 11, 13, 14]]
    )
    rule = td.Rule(1.0, 0.0, 1, 0.0, 0.0, 25.0, stray_cost=40.0, stray_exponent=9)
    td.train(Network(weights, layout(network), NONE, tables), NONE, rule, player, 1)
    assert weights.sum() == pytest.approx(25 - cost)
