"""What the networks compute, sampling, and model files."""

import json

import numpy as np
import pytest
import torch

import twenty48
from tests.learners.ppo.runs import learner, random_boards
from tests.test_kernels import shaken
from twenty48.core.errors import InputError
from twenty48.game.batch import legal_moves
from twenty48.game.symmetry import transform, transform_per_move
from twenty48.learners.ppo.sampling import sample_moves
from twenty48.networks.afterstate import AfterstateNetwork
from twenty48.networks.contract import player
from twenty48.networks.conv import ConvNetwork


@pytest.mark.parametrize("tile", [None, 16384])
def test_a_downgrading_network_plays_a_late_board_as_an_earlier_one(tile):
    boards = np.zeros((2, 4, 4), np.uint8)
    boards[:, 0], boards[:, 1, 0] = [[14, 9, 5, 1], [13, 9, 5, 1]], 2
    logits, _ = player(shaken(AfterstateNetwork, hidden=(16,), downgrade_from=tile))(boards)
    assert np.array_equal(*logits) == bool(tile)


def test_gains_leave_a_new_networks_outputs_as_they_are():
    def outputs(**gains):
        torch.manual_seed(0)
        return player(ConvNetwork(channels=4, features=8, actor=[4], critic=[4], **gains))(random_boards(9))

    torch.testing.assert_close(outputs(actor_gain=12, critic_gain=20), outputs())


@pytest.mark.parametrize("canonical", [True, False])
def test_only_the_canonical_afterstate_policy_turns_with_the_board(canonical):
    play = player(shaken(AfterstateNetwork, gains=True, hidden=(16, 8), canonical=canonical))
    boards, symmetries = random_boards(64), np.arange(64) % 8
    (logits, values), (turned_logits, turned_values) = play(boards), play(transform(boards, symmetries))
    assert np.allclose(turned_logits, transform_per_move(logits, symmetries), atol=1e-5) == canonical
    assert np.allclose(turned_values, values, atol=1e-5) == canonical


def test_the_afterstate_value_of_a_board_with_one_move_is_that_moves():
    network = shaken(AfterstateNetwork, gains=True, hidden=(16,), canonical=True)
    board = np.array([[[1, 2, 3, 4], [0] * 4, [0] * 4, [0] * 4]], np.uint8)
    assert legal_moves(board).tolist() == [[False, True, False, False]]
    expected = network.score(torch.tensor(board).flip(1), torch.tensor([True]))[0, 1] + network.by_gain[0, 1]
    torch.testing.assert_close(network(torch.from_numpy(board))[1][0], expected)


def test_a_level_raises_the_value_of_boards_with_its_sum_of_tiles_and_no_logit():
    network = shaken(AfterstateNetwork, gains=True, hidden=(16,), canonical=True, levels=True)
    boards = np.zeros((4, 4, 4), np.uint8)
    boards[:, 0, :2] = [[5, 4], [6, 0], [5, 5], [17, 17]]  # sums 48, 64, 64 and one past the last level
    logits, values = player(network)(boards)
    network.levels.data[[2, -1]] += torch.tensor([1.0, 3.0])
    new_logits, new_values = player(network)(boards)
    np.testing.assert_array_equal(new_logits, logits)
    np.testing.assert_allclose(new_values - values, [0, 1, 1, 3], atol=1e-5)


def test_moves_are_drawn_by_their_masked_probabilities():
    count = 1000
    logits = np.tile(np.float32(np.log([1, 100, 3, 6]) + 500), (count, 1))
    legal = np.tile([True, False, True, True], (count, 1))
    moves, log_probs = sample_moves(logits, legal, (np.arange(count) + 0.5) / count)
    assert np.bincount(moves).tolist() == [100, 0, 300, 600]
    np.testing.assert_allclose(np.exp(log_probs), np.array([0.1, 0, 0.3, 0.6])[moves], rtol=1e-3)


@pytest.mark.parametrize("logit", [0, -1e30, np.nan, np.inf])
def test_no_logit_or_draw_gives_an_illegal_move(logit):
    legal = np.tile([False, True, True, False], (2, 1))
    moves, _ = sample_moves(np.full((2, 4), logit, np.float32), legal, np.array([0, np.nextafter(1, 0)]))
    assert set(moves) <= {1, 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"channels": 10**9}, "network.channels"),
        ({"features": 7}, "do not fit"),
        ({"_target_": "x.y"}, "needs the module 'x'"),
    ],
)
def test_a_model_file_that_does_not_fit_is_refused(change, message, tmp_path):
    learner(folder=tmp_path).save()
    description = json.loads((tmp_path / "model.json").read_text())
    description["spec"]["network"] |= change
    (tmp_path / "model.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match=message):
        twenty48.load(tmp_path)
