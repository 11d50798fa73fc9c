from itertools import pairwise

import numpy as np
import pytest

import twenty48
from tests import reference
from twenty48.evaluation.games import play_games
from twenty48.evaluation.objective import Objective
from twenty48.game import jit
from twenty48.game.batch import legal_moves
from twenty48.game.downgrading import downgraded
from twenty48.game.settings import SHAPES, Game
from twenty48.game.symmetry import transform, transform_per_move
from twenty48.search.expectimax import SearchAgent
from twenty48.search.heuristics import heuristic_values
from twenty48.search.settings import Search

BOARDS = reference.playable_boards(120)
CROWDED = BOARDS[(BOARDS == 0).sum(axis=(1, 2)) <= 2]
CELL_VALUES = np.random.default_rng(0).uniform(-100, 300, (16, 32)).astype(np.float32)


def value(boards):
    cells = boards.shape[-2] * boards.shape[-1]
    return CELL_VALUES[np.arange(cells), boards.reshape(-1, cells)].sum(axis=1)


def plain_action_values(board, depth, move_reward, four_chance=0.1):
    values = np.full(4, -np.inf)
    for move, (after, gain) in reference.legal_slides(board).items():
        values[move] = move_reward or gain
        if depth == 1:
            values[move] += value(after)[0]
            continue
        for spawned, chance in reference.spawns(after, four_chance):
            best = plain_action_values(spawned, depth - 1, move_reward, four_chance).max()
            values[move] += chance * best if best > -np.inf else 0
    return values


@pytest.mark.parametrize(("depth", "boards"), [(1, BOARDS), (2, BOARDS), (3, CROWDED[:8])])
@pytest.mark.parametrize("move_reward", [0, 25])
def test_action_values_match_a_plain_search(depth, boards, move_reward):
    search, objective = Search(depth=depth, downgrade=False), Objective(move_reward=move_reward)
    found = SearchAgent(value, search, objective).preferences(boards)
    np.testing.assert_allclose(
        found, [plain_action_values(board, depth, move_reward) for board in boards], rtol=1e-4, atol=0.01
    )


@pytest.mark.parametrize(
    ("shape", "four_chance"), [*zip(SHAPES, [0, 0.1, 0.5, 1] * 3, strict=False)], ids=str
)
def test_a_search_follows_its_game(shape, four_chance):
    game = Game(rows=shape[0], columns=shape[1], four_chance=four_chance)
    boards, depth = reference.playable_boards(8, largest=6, shape=shape), 3 if game.cells < 8 else 2
    found = SearchAgent(value, Search(depth=depth), game=game).preferences(boards)
    expected = [plain_action_values(board, depth, 0, four_chance) for board in boards]
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=0.01)


def test_a_cutoff_ends_unlikely_branches_early():
    def search(depth, cutoff):
        leaves = []
        agent = SearchAgent(lambda b: leaves.append(len(b)) or value(b), Search(depth=depth, cutoff=cutoff))
        return agent.preferences(CROWDED), sum(leaves)

    assert search(3, 0.05)[1] < 0.8 * search(3, 0)[1]
    np.testing.assert_allclose(search(4, 0.95)[0], search(2, 0)[0], rtol=1e-5)  # no spawn is that likely


def test_results_depend_on_neither_batch_nor_threads():
    agent = SearchAgent(value, Search(depth=3, cutoff=0.02))
    alone = np.concatenate([agent.preferences(board[None]) for board in BOARDS])
    jit.set_threads(3)
    assert (agent.preferences(BOARDS) == alone).all()


def test_downgrading_halves_the_tiles_above_the_largest_missing_one():
    boards = np.zeros((2, 4, 4), np.uint8)
    boards[:, 0], boards[:, 1, 0] = [[15, 14, 12, 11], [14, 13, 11, 10]], 1
    assert downgraded(boards, 15)[:, 0].tolist() == [[14, 13, 12, 11], [14, 13, 11, 10]]
    assert downgraded(boards, 14)[:, 0].tolist() == [[13, 12, 11, 10], [13, 12, 11, 10]]
    assert (legal_moves(downgraded(BOARDS, 6)) == legal_moves(BOARDS)).all()


def test_a_search_values_a_board_as_its_downgraded_one():
    boards = np.zeros((2, 4, 4), np.uint8)
    boards[:, 0], boards[:, 1, 0] = [[11, 9, 5, 1], [10, 9, 5, 1]], 2
    for downgrade in (True, False):
        agent = SearchAgent(value, Search(depth=2, downgrade=downgrade), Objective(downgrade_from=2048))
        assert np.array_equal(*agent.preferences(boards)) == downgrade


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_heuristic_matches_the_reference(shape):
    boards, pull = reference.playable_boards(40, shape=shape), np.arange(16).reshape(4, 4) / 10
    for board, found in zip(boards, heuristic_values(boards, pull.ravel()), strict=True):
        tiles = np.where(board > 0, 2.0**board, 0)
        steps = [[b - a for a, b in pairwise(line)] for line in [*tiles, *tiles.T]]
        rises, falls = np.array([[sum(max(sign * s, 0) for s in line) for line in steps] for sign in (1, -1)])
        cost = 0.2 * (rises + falls).sum() + 1.6 * np.minimum(rises, falls).sum() + 8 * (board > 0).sum()
        alive = 1000 + (tiles * (20 - pull[: shape[0], : shape[1]])).sum()
        assert found == pytest.approx(16 * (alive - cost), rel=1e-5)


def test_one_heuristic_is_symmetric_and_the_other_builds_at_the_top_left():
    symmetric = twenty48.load("expectimax", depth=2)
    expected = transform_per_move(symmetric.preferences(BOARDS), 5)
    np.testing.assert_allclose(symmetric.preferences(transform(BOARDS, 5)), expected, rtol=1e-5)
    corners = []
    games = play_games(
        twenty48.load("corner"),
        range(6),
        watch=lambda t: corners.extend(t.boards.reshape(-1, 16).argmax(axis=1)),
    )
    assert np.mean(np.array(corners) == 0) > 0.8 and games.score.mean() > 15_000
