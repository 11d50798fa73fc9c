from itertools import pairwise

import numpy as np
import pytest

from tests import reference
from twenty48.game.batch import afterstates
from twenty48.game.canonical import canonical_symmetries
from twenty48.game.move_features import move_features, pending_score, spawn_outcomes
from twenty48.game.observations import one_hot
from twenty48.game.settings import SHAPES, Game
from twenty48.game.sparse import encoding, sparse_features
from twenty48.game.symmetry import INVERSE, TRANSFORMED_MOVE, symmetries_of, transform, transform_per_move


@pytest.fixture(params=SHAPES, ids=str)
def boards(request):
    return reference.random_boards(200 if request.param == (4, 4) else 40, shape=request.param)


def test_moves_turn_with_the_board(boards):
    images = np.array([reference.images(board) for board in boards]).swapaxes(0, 1)
    for symmetry, expected in zip(symmetries_of(boards.shape[1:]), images, strict=True):
        turned = transform(boards, symmetry)
        assert (turned == expected).all() and (transform(turned, INVERSE[symmetry]) == boards).all()
        before, after = afterstates(boards), afterstates(turned)
        assert (transform_per_move(before.legal, symmetry) == after.legal).all()
        for move, same_move in enumerate(TRANSFORMED_MOVE[symmetry]):
            assert (transform(before.boards[:, move].copy(), symmetry) == after.boards[:, same_move]).all()


def test_a_board_that_is_not_square_cannot_be_turned_on_its_side():
    with pytest.raises(ValueError, match="4x3 board has only the symmetries"):
        transform(reference.random_boards(2, shape=(4, 3)), np.array([0, 1]))


def test_all_images_of_a_board_share_the_canonical_one_which_has_most_weight_at_the_top_left(boards):
    shape = rows, columns = boards.shape[1:]
    boards = np.concatenate(
        [boards, reference.random_boards(3000, largest=2, shape=shape)]
    )  # these tie often
    canonical = transform(boards, canonical_symmetries(boards))
    for symmetry in symmetries_of(shape):
        image = transform(boards, symmetry)
        assert (transform(image, canonical_symmetries(image)) == canonical).all()
    pull = np.outer([64, 16, 4, 1], [27, 9, 3, 1])[:rows, :columns]
    for board, chosen in zip(boards[:200], canonical, strict=False):
        assert (2.0**chosen * pull).sum() == max(
            (2.0**image * pull).sum() for image in reference.images(board)
        )


def test_sparse_features_match_the_reference(boards):
    def step(a, b):
        return 3 + np.clip(a - b, -3, 3) if a and b else 7 if a else 8 if b else 9

    for board, features in zip(boards.astype(int), sparse_features(boards, False), strict=True):
        ranked = sorted(set(board.flat), reverse=True)
        pairs = [
            *zip(board[:, :-1].flat, board[:, 1:].flat, strict=True),
            *zip(board[:-1].flat, board[1:].flat, strict=True),
        ]
        parts = [
            np.eye(16)[board.ravel().clip(0, 15)],
            np.eye(10)[[step(a, b) for a, b in pairs]],
            np.eye(10)[[min(ranked.index(tile) + 1, 9) if tile else 0 for tile in board.flat]],
        ]
        expected = np.concatenate([part.ravel() for part in parts])
        assert len(expected) == encoding(board.shape).size
        assert np.flatnonzero(expected).tolist() == features.tolist()


def test_move_features_match_the_reference(boards):
    def in_order(lines):
        return np.mean([max((np.diff(line) >= 0).mean(), (np.diff(line) <= 0).mean()) for line in lines])

    for board, features in zip(boards[:100], move_features(boards[:100]), strict=True):
        expected = np.zeros((4, 14))
        for move, (after, gain) in reference.legal_slides(board).items():
            after = after.astype(int)
            pairs = [(a, b) for line in [*after, *after.T] for a, b in pairwise(line) if a and b]
            expected[move] = [
                *(1, np.log2(1 + gain) / 17, (after == 0).mean(), after.max() / 17),
                *(after[[0, -1]][:, [0, -1]].max() == after.max(), in_order(after), in_order(after.T)),
                1 / (1 + sum(abs(a - b) for a, b in pairs) / (after[1:].size + after[:, 1:].size)),
                *(sum(a == b for a, b in pairs) / 12, after.sum() / 128),
                *(np.log2(1 + reference.slide(after, follow_up)[1]) / 17 for follow_up in range(4)),
            ]
        np.testing.assert_allclose(features, expected, rtol=1e-5)


def test_the_published_features_on_a_literal_board():
    board = np.array([[[0, 3, 1, 2], [0, 0, 3, 3], [0] * 4, [0] * 4]], np.uint8)
    # Left gives the rows 3 1 2 0 and 4 0 0 0. The first falls by 4 and rises by 1; so does the first column.
    rows, columns = (4 / 5 + 3) / 4, (4 / 5 + 3) / 4
    expected = [1, np.log(17) / 17, 12 / 16, 4 / 17, 0, rows, columns, -4 / 408, 0, 10 / 272, 0, 0, 0, 0]
    np.testing.assert_allclose(move_features(board, published=True)[0, 2], expected, rtol=1e-6)


def test_a_move_takes_its_gain_from_the_pending_score(boards):
    boards = reference.random_boards(300, largest=13, shape=boards.shape[1:])
    after = afterstates(boards)
    assert (
        pending_score(after.boards.reshape(-1, *boards.shape[1:])).reshape(-1, 4) + after.gains
        == pending_score(boards)[:, None]
    ).all()
    assert pending_score(np.array([[[1, 0, 0, 1], [2, 0, 0, 5], [0] * 4, [0] * 4]], np.uint8)) == 4 + 8


def test_one_hot_planes_have_the_shape_of_the_board(boards):
    assert (one_hot(boards) == np.eye(16)[boards.clip(0, 15)].transpose(0, 3, 1, 2)).all()


@pytest.mark.parametrize("chance", [0, 0.1, 1])
def test_spawn_outcomes_match_the_reference(boards, chance):
    game, boards = Game(rows=boards.shape[1], columns=boards.shape[2], four_chance=chance), boards[:20]
    expected = [
        (*each, i) for i, board in enumerate(boards) for each in reference.spawns(board, chance) if each[1]
    ]
    spawned, origins, chances = spawn_outcomes(boards, game)
    for found, wanted in zip((spawned, chances, origins), zip(*expected, strict=True), strict=True):
        np.testing.assert_allclose(found, wanted)
