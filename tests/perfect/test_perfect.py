"""The perfect player, against a plain recursion and the published values."""

import resource
import subprocess
import sys
from functools import cache
from itertools import product

import numpy as np
import pytest

import twenty48
from tests import reference
from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.game.settings import Game
from twenty48.search.perfect import solutions, solver
from twenty48.search.perfect.agent import PerfectAgent
from twenty48.search.perfect.solutions import solution, solution_path


def perfect(rows, columns, four_chance=0.1):
    return twenty48.load("perfect", game={"rows": rows, "columns": columns, "four_chance": four_chance})


@cache
def slide_left(row):
    after, gain = reference.slide([row], 2)
    return tuple(after[0].tolist()), gain


def plain_action_values(boards, four_chance):
    """On tuples of rows, which is quick enough for the whole of 2x3."""

    def move_value(rows):
        slid, gains = zip(*map(slide_left, rows), strict=True)
        return sum(gains) + afterstate_value(min(slid, slid[::-1])) if slid != rows else -np.inf

    @cache
    def action_values(rows):
        columns = tuple(zip(*rows, strict=True))
        turned = [tuple(line[::step] for line in lines) for lines in (columns, rows) for step in (1, -1)]
        return [move_value(each) for each in turned]

    @cache
    def afterstate_value(rows):
        empty = [(r, c) for r, row in enumerate(rows) for c, tile in enumerate(row) if not tile]
        total = 0
        for (r, c), (tile, chance) in product(empty, [(1, 1 - four_chance), (2, four_chance)]):
            spawned = (*rows[:r], (*rows[r][:c], tile, *rows[r][c + 1 :]), *rows[r + 1 :])
            total += chance / len(empty) * max(0, *action_values(spawned))
        return total

    return np.array([action_values(tuple(map(tuple, board))) for board in boards.tolist()])


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(solutions.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    solution.cache_clear()
    yield
    solution.cache_clear()


@pytest.mark.parametrize("four_chance", [0, 0.1, 0.5, 1])
def test_every_2x2_board_has_the_values_of_a_plain_recursion(four_chance):
    boards = np.indices([6] * 4, np.uint8).reshape(4, -1).T.reshape(-1, 2, 2)
    expected = plain_action_values(boards, four_chance)
    np.testing.assert_allclose(perfect(2, 2, four_chance).preferences(boards), expected, atol=1e-3)


def test_2x3_has_the_values_of_a_plain_recursion_either_way_up():
    boards = reference.random_boards(200, largest=7, shape=(2, 3))
    expected = plain_action_values(boards, 0.1)
    agent = perfect(2, 3)
    np.testing.assert_allclose(agent.preferences(boards), expected, atol=1e-3)
    np.testing.assert_allclose([agent.preferences(b[None])[0] for b in boards[:20]], expected[:20], atol=1e-3)
    turned = perfect(3, 2).preferences(boards.swapaxes(1, 2))
    np.testing.assert_allclose(turned[:, [2, 3, 0, 1]], expected, atol=1e-3)


@pytest.mark.parametrize(
    "board",
    [
        [[10, 9, 8], [5, 6, 7], [1, 0, 1]],
        [[1, 5, 8], [0, 6, 9], [1, 7, 10]],
        [[9, 8], [6, 7], [5, 1], [0, 2]],
        [[0, 2, 6, 9], [1, 1, 7, 8]],
    ],
)
def test_the_end_of_a_larger_game_has_the_values_of_a_plain_recursion(board, monkeypatch):
    boards = np.array(reference.images(np.array(board, np.uint8)))
    game = Game(rows=len(board), columns=len(board[0]))
    after = twenty48.afterstates(boards[:1])
    table = solver.solve(game, after.boards[after.legal])
    monkeypatch.setattr("twenty48.search.perfect.agent.solution", lambda game: table)
    monkeypatch.setattr("twenty48.search.perfect.agent.solve", None)
    agent = PerfectAgent(game)
    np.testing.assert_allclose(agent.preferences(boards), plain_action_values(boards, 0.1), atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "afterstates", "score"),
    [
        ((2, 2), 67, 66.9641),
        ((2, 3), 14_883, 480.2583),
        pytest.param((2, 4), 3_406_686, 2641.8730, marks=pytest.mark.soak),
        pytest.param((3, 3), 31_431_374, 5468.49, marks=pytest.mark.soak),
    ],
)
def test_the_known_counts_and_scores(shape, afterstates, score):
    agent = perfect(*shape)
    assert len(solution(agent.game).keys) == afterstates
    assert agent.perfect_score == pytest.approx(score, abs=5e-3 if shape == (3, 3) else 2e-4)


@pytest.mark.soak
@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory otherwise")
def test_3x3_is_solved_within_a_gigabyte(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    code = "import twenty48; twenty48.load('perfect', game={'rows': 3, 'columns': 3})"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 < 1e9


def test_what_it_cannot_solve_is_refused(monkeypatch):
    with pytest.raises(InputError, match="at most 9 cells can be solved, and the game is 4x3"):
        perfect(4, 3)
    agent = perfect(2, 3)
    with pytest.raises(InputError, match="a 2x3 game has no tile above 128"):
        agent.decide([[8, 1, 0], [0, 0, 0]])
    monkeypatch.setattr(solver, "_MOST_AFTERSTATES", 10)
    with pytest.raises(InputError, match="no game reaches these boards"):
        agent.decide([[7, 1, 7], [0, 0, 0]])


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-9] + b"\xff" + data[-8:]])
def test_a_game_is_solved_once_and_again_if_its_file_is_damaged(damage, capsys):
    game = perfect(2, 3).game
    path = solution_path(game)
    whole = path.read_bytes()
    solution.cache_clear()
    assert not solution(game).values.flags.writeable  # it is the file's
    assert capsys.readouterr().err == "Solving 2x3 ...\n"
    solution.cache_clear()
    path.unlink()
    path.write_bytes(damage(whole))
    solution(game)
    assert "damaged" in capsys.readouterr().err and path.read_bytes() == whole


def test_other_code_and_other_odds_get_files_of_their_own(monkeypatch):
    game = perfect(2, 2).game
    assert perfect(2, 2, 0.5).perfect_score != perfect(2, 2).perfect_score
    for code in "abcd":
        monkeypatch.setattr(solutions, "kernel_digest", lambda module, code=code: code)
        solution.cache_clear()
        solution(game)
        assert solution_path(game).exists()
    assert len([*solution_path(game).parent.glob("*.safetensors")]) == 3


def test_it_plays_without_a_cache_folder(tmp_path, capsys):
    (tmp_path / "twenty48").touch()
    assert perfect(2, 2).perfect_score == pytest.approx(66.9641, abs=2e-4)
    assert "cannot be kept" in capsys.readouterr().err


def test_a_stop_leaves_no_file(monkeypatch):
    monkeypatch.setattr(solver, "parallel", lambda *_, **__: interrupt.requested.set())
    with pytest.raises(interrupt.Interrupted):
        perfect(2, 3)
    assert not [*solution_path(Game(rows=2, columns=3)).parent.glob("*safetensors*")]
