import numpy as np
import pyspiel
import pytest
from scipy import stats

from tests import reference
from twenty48.core.errors import InputError
from twenty48.game import batch, jit
from twenty48.game.boards import tile_values
from twenty48.game.generators import Stream, generators, stream_seeds
from twenty48.game.settings import SHAPES, Game


@pytest.mark.parametrize(
    ("row", "slid", "gain"),
    [
        ([1, 1, 1, 1], [2, 2, 0, 0], 8),
        ([1, 1, 2, 0], [2, 2, 0, 0], 4),
        ([0, 3, 3, 3], [4, 3, 0, 0], 16),
        ([2, 1, 1, 2], [2, 2, 2, 0], 4),
        ([1, 2, 3, 3], [1, 2, 4, 0], 16),
        ([15, 0, 0, 15], [16, 0, 0, 0], 65536),
        ([17, 16, 0, 16], [17, 17, 0, 0], 131072),
    ],
)
def test_a_row_slides_left(row, slid, gain):
    after = batch.afterstates(np.array([[row, *[[0] * 4] * 3]], np.uint8))
    assert (after.boards[0, 2, 0].tolist(), after.gains[0, 2]) == (slid, gain)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_moves_gains_and_masks_match_the_reference(shape):
    boards = reference.random_boards(2000 if shape == (4, 4) else 300, shape=shape)
    after = batch.afterstates(boards)
    for i, board in enumerate(boards):
        for move in range(4):
            expected, gain = reference.slide(board, move)
            assert (after.boards[i, move] == expected).all()
            assert (after.gains[i, move], after.legal[i, move]) == (gain, (expected != board).any())
    assert (batch.legal_moves(boards) == after.legal).all()
    assert not after.legal.any(axis=1).all(), "some of the boards should be lost"


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_step_spawns_once_after_a_legal_move_and_never_after_an_illegal_one(shape):
    before = reference.random_boards(5000, shape=shape)
    boards, states, moves = before.copy(), generators(range(5000)), np.arange(5000) % 4
    after = batch.afterstates(before).boards[np.arange(5000), moves]
    step = batch.step(boards, states, moves, Game(rows=shape[0], columns=shape[1]))
    changed = boards != after
    assert (changed.sum(axis=(1, 2)) == step.moved).all()
    assert (after[changed] == 0).all() and set(boards[changed]) == {1, 2}
    assert (states == generators(range(5000)))[~step.moved].all()
    assert (step.legal == batch.legal_moves(boards)).all()
    assert (step.moved & before.all(axis=(1, 2))).any(), "full boards that merge should be among them"


def test_spawns_are_uniform_over_the_cells_left_by_the_merges_and_a_tenth_are_fours():
    board = np.array([[3, 3, 4, 4], [5, 6, 7, 8], [0, 9, 0, 9], [5, 6, 7, 0]], np.uint8)
    after = reference.slide(board, 2)[0]
    boards = np.repeat(board[None], 60_000, axis=0)
    batch.step(boards, generators(range(60_000)), np.full(60_000, 2))
    counts = [(boards == spawned).all(axis=(1, 2)).sum() for spawned, _ in reference.spawns(after)]
    assert stats.chisquare(counts, [60_000 * chance for _, chance in reference.spawns(after)]).pvalue > 0.001


@pytest.mark.parametrize("chance", [0, 0.1, 0.5, 1])
@pytest.mark.parametrize("shape", [(4, 4), (4, 3), (2, 3), (2, 2)], ids=str)
def test_games_start_with_two_tiles_anywhere(shape, chance):
    game = Game(rows=shape[0], columns=shape[1], four_chance=chance)
    boards = batch.new_boards(generators(range(40_000)), game)
    assert ((boards > 0).sum(axis=(1, 2)) == 2).all()
    assert stats.chisquare((boards > 0).sum(axis=0).ravel()).pvalue > 0.001
    assert stats.binomtest(int((boards == 2).sum()), 80_000, chance).pvalue > 0.001


def test_games_depend_on_neither_batch_nor_threads():
    def play(seeds, threads):
        jit.set_threads(threads)
        states = generators(seeds)
        boards = batch.new_boards(states)
        for move in [0, 2, 1, 3] * 5:
            batch.step(boards, states, np.full(len(seeds), move))
        return boards

    seeds = stream_seeds(Stream.TRAINING, 0, 70_000)  # these have the top bit set
    assert (play(seeds, 1) == play(seeds, 3)).all()
    assert (play(seeds[-3:], 1) == play(seeds, 2)[-3:]).all()


def test_streams_differ_from_each_other_and_from_evaluation_seeds():
    seeds = np.concatenate([stream_seeds(stream, seed, 1000) for stream in Stream for seed in range(3)])
    assert len(set(seeds.tolist())) == len(seeds) and seeds.min() >= 2**63


@pytest.mark.parametrize("moves", [[4], [-1], [0.5], [0, 1]])
def test_a_step_refuses_what_is_not_a_move(moves):
    states = generators([0])
    with pytest.raises(InputError):
        batch.step(batch.new_boards(states), states, np.array(moves))


def test_boards_and_scores_match_open_spiel():
    """Its list of legal moves misses some merges, so only the moves that it offers are compared."""
    random, their_move = np.random.default_rng(0), {0: 0, 1: 3, 2: 1, 3: 2}  # up, right, down, left

    def tiles(state):
        return np.array(state.observation_tensor(0)).reshape(4, 4)

    compared = 0
    for _ in range(20):
        state = pyspiel.load_game("2048").new_initial_state()
        while not state.is_terminal():
            if state.is_chance_node():
                outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(random.choice(outcomes, p=chances))
                continue
            ours = batch.afterstates(np.log2(tiles(state).clip(1)).astype(np.uint8)[None])
            action, score = random.choice(state.legal_actions()), state.returns()[0]
            state.apply_action(action)
            assert (tile_values(ours.boards[0, their_move[action]]) == tiles(state)).all()
            assert ours.gains[0, their_move[action]] == state.returns()[0] - score
            compared += 1
    assert compared > 1000
