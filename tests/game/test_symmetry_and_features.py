from itertools import pairwise

import numpy as np
import pytest

from tests import reference
from twenty48.game.batch import afterstates
from twenty48.game.canonical import canonical_symmetries
from twenty48.game.move_features import move_features, pending_score, spawn_outcomes
from twenty48.game.sparse import FEATURES, sparse_features
from twenty48.game.symmetry import INVERSE, TRANSFORMED_MOVE, transform, transform_per_move

BOARDS = reference.random_boards(300)


@pytest.mark.parametrize("symmetry", range(8))
def test_moves_turn_with_the_board(symmetry):
    turned = transform(BOARDS, symmetry)
    assert (turned == [reference.images(board)[symmetry] for board in BOARDS]).all()
    assert (transform(turned, INVERSE[symmetry]) == BOARDS).all()
    before, after = afterstates(BOARDS), afterstates(turned)
    assert (transform_per_move(before.legal, symmetry) == after.legal).all()
    for move in range(4):
        assert (
            transform(before.boards[:, move].copy(), symmetry)
            == after.boards[:, TRANSFORMED_MOVE[symmetry, move]]
        ).all()


def test_all_images_of_a_board_share_the_canonical_one_which_has_most_weight_at_the_top_left():
    boards = np.concatenate([BOARDS, reference.random_boards(3000, largest=2)])  # small tiles tie often
    canonical = transform(boards, canonical_symmetries(boards))
    for symmetry in range(8):
        image = transform(boards, symmetry)
        assert (transform(image, canonical_symmetries(image)) == canonical).all()
    pull = np.outer([64, 16, 4, 1], [27, 9, 3, 1])
    for board, chosen in zip(BOARDS, canonical, strict=False):
        assert (2.0**chosen * pull).sum() == max(
            (2.0**image * pull).sum() for image in reference.images(board)
        )


def test_sparse_features_match_the_reference():
    def step(a, b):
        return 3 + np.clip(a - b, -3, 3) if a and b else 7 if a else 8 if b else 9

    for board, features in zip(BOARDS.astype(int), sparse_features(BOARDS, False), strict=True):
        ranked = sorted(set(board.flat), reverse=True)
        pairs = [
            *zip(board[:, :3].flat, board[:, 1:].flat, strict=True),
            *zip(board[:3].flat, board[1:].flat, strict=True),
        ]
        one_hot = [
            np.eye(16)[board.ravel().clip(0, 15)],
            np.eye(10)[[step(a, b) for a, b in pairs]],
            np.eye(10)[[min(ranked.index(tile) + 1, 9) if tile else 0 for tile in board.flat]],
        ]
        expected = np.concatenate([part.ravel() for part in one_hot])
        assert len(expected) == FEATURES and np.flatnonzero(expected).tolist() == features.tolist()


def test_move_features_match_the_reference():
    def in_order(lines):
        return sum(max((np.diff(line) >= 0).sum(), (np.diff(line) <= 0).sum()) for line in lines) / 12

    for board, features in zip(BOARDS[:100], move_features(BOARDS[:100]), strict=True):
        expected = np.zeros((4, 14))
        for move, (after, gain) in reference.legal_slides(board).items():
            after = after.astype(int)
            pairs = [(a, b) for line in [*after, *after.T] for a, b in pairwise(line) if a and b]
            expected[move] = [
                *(1, np.log2(1 + gain) / 17, (after == 0).mean(), after.max() / 17),
                *(after[::3, ::3].max() == after.max(), in_order(after), in_order(after.T)),
                1 / (1 + sum(abs(a - b) for a, b in pairs) / 24),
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


def test_a_move_takes_its_gain_from_the_pending_score():
    boards = reference.random_boards(300, largest=13)
    after = afterstates(boards)
    assert (
        pending_score(after.boards.reshape(-1, 4, 4)).reshape(-1, 4) + after.gains
        == pending_score(boards)[:, None]
    ).all()
    assert pending_score(np.array([[[1, 0, 0, 1], [2, 0, 0, 5], [0] * 4, [0] * 4]], np.uint8)) == 4 + 8


def test_spawn_outcomes_match_the_reference():
    expected = [(*outcome, i) for i, board in enumerate(BOARDS[:30]) for outcome in reference.spawns(board)]
    boards, origins, chances = spawn_outcomes(BOARDS[:30])
    for found, wanted in zip((boards, chances, origins), zip(*expected, strict=True), strict=True):
        np.testing.assert_allclose(found, wanted)
