import numpy as np
import pytest
import torch

from tests import reference
from tests.commands import plan
from twenty48.data.rows import blank_rows, regrets
from twenty48.game.batch import afterstates, legal_moves
from twenty48.game.symmetry import transform, transform_per_move
from twenty48.learners.distill.agent import StudentAgent
from twenty48.learners.distill.calibration import calibrated, fit_calibration, measures
from twenty48.learners.distill.losses import as_batch, losses, policy_targets
from twenty48.learners.distill.settings import Calibration, StudentSpec
from twenty48.learners.distill.student import as_student, load_student
from twenty48.networks.afterstate import AfterstateNetwork
from twenty48.networks.soap import Soap
from twenty48.networks.weights import module_arrays

BOARDS = reference.playable_boards(100)
AFTERSTATE = {"_target_": "twenty48.networks.afterstate.AfterstateNetwork", "hidden": [16, 8]}
TRANSFORMER = {
    "_target_": "twenty48.networks.transformer.BoardTransformer",
    "width": 8,
    "blocks": 1,
    "heads": 2,
    "mlp_ratio": 2,
    "move_features": True,
}


def student(network, canonical=True, **spec):
    torch.manual_seed(0)
    spec = StudentSpec(network=network, canonical=canonical, **spec)
    return as_student(spec, spec.network.build()).eval()


@pytest.mark.parametrize("network", [AFTERSTATE, TRANSFORMER])
@pytest.mark.parametrize("canonical", [True, False])
def test_probabilities_turn_and_mirror_with_the_board_only_in_canonical_orientation(network, canonical):
    agent = StudentAgent(student(network, canonical, calibration={"temperature": 0.01}))
    lopsided = np.array([b for b in BOARDS if len({image.tobytes() for image in reference.images(b)}) == 8])

    def probabilities(boards):
        return agent.probabilities(boards, legal_moves(boards))

    gaps = [
        np.abs(probabilities(transform(lopsided, s)) - transform_per_move(probabilities(lopsided), s)).max()
        for s in range(8)
    ]
    assert (max(gaps) < 1e-4) == canonical


def test_a_network_that_downgrades_is_trained_on_the_boards_that_it_plays():
    net, legal = student(AFTERSTATE | {"downgrade_from": 64}), legal_moves(BOARDS)
    trained_on = net(torch.tensor(BOARDS))[0].detach().numpy()
    np.testing.assert_allclose(StudentAgent(net).preferences(BOARDS)[legal], trained_on[legal], atol=1e-5)


def test_reflex_has_the_published_size(tmp_path):
    network = plan(tmp_path, "+exp=reflex", "budget=full").config.network.root
    with torch.device("meta"):
        assert round(sum(p.numel() for p in student(network).parameters()) / 1e6, 1) == 14.5


def test_the_transformers_afterstate_value_is_the_mean_over_spawns_of_its_board_value():
    net, afters = student(TRANSFORMER), BOARDS[(BOARDS == 0).any(axis=(1, 2))][:10]
    with torch.no_grad():
        expected = [
            sum(
                chance
                * np.expm1(10 * float(net(torch.tensor(board[None]))[1]))
                * bool(reference.legal_slides(board))
                for board, chance in reference.spawns(after)
            )
            for after in afters
        ]
        np.testing.assert_allclose(net.value_function()(afters), expected, rtol=1e-3)


@pytest.mark.parametrize("move_reward", [0, 25])
def test_a_search_sees_the_action_values_that_the_value_loss_aims_at(move_reward):
    net = student(AFTERSTATE, objective={"move_reward": move_reward}, logit_share=0.5)
    after = afterstates(BOARDS)
    with torch.no_grad():
        values = net.value_function()(after.boards.reshape(-1, 4, 4)).reshape(-1, 4)
        targets = torch.tensor(
            np.where(after.legal, values + after.gains * (not move_reward), np.nan)
        ).float()
        exact, off = [
            net.value_loss(net(torch.tensor(BOARDS))[1], torch.tensor(BOARDS), targets * factor)
            for factor in (1, 1.01)
        ]
    assert exact < 1e-3 * off


def test_the_value_head_starts_at_the_level_of_its_targets():
    net, legal = student(AFTERSTATE, objective={"move_reward": 25}, logit_share=0.003), legal_moves(BOARDS)
    net.start_values(torch.tensor(BOARDS), torch.tensor(np.where(legal, 350_000, np.nan)).float())
    with torch.no_grad():
        assert net.value_function()(BOARDS) == pytest.approx(350_000, rel=0.02)


@pytest.mark.parametrize("downgrade", [True, False])
def test_a_student_sees_late_boards_downgraded(downgrade, tmp_path):
    boards = np.zeros((2, 4, 4), np.uint8)
    boards[:, 0], boards[:, 1, 0] = [[14, 9, 5, 1], [13, 9, 5, 1]], 2
    agent = StudentAgent(student(AFTERSTATE, objective={"downgrade_from": 16384}, downgrade=downgrade))
    assert np.allclose(*agent.preferences(boards), atol=1e-6) == downgrade
    rows, loss = blank_rows(2)._replace(boards=boards), plan(tmp_path, "+exp=student").config.distill.loss
    rows.moves[:] = 1
    batches = [as_batch(agent.student, rows.take(slice(i, i + 1)), loss) for i in range(2)]
    first, second = (losses(agent.student, batch, loss)["loss"] for batch in batches)
    assert bool(first == second) == downgrade


def test_soft_targets_follow_the_action_values_and_fall_back_on_the_move(tmp_path):
    rows = blank_rows(2)
    rows.values[0], rows.moves[:] = [99_800, 100_000, np.nan, 0], [1, 3]
    targets = policy_targets(
        rows,
        regrets(rows.values, 0.002),
        plan(tmp_path, "+exp=student", "distill.loss.temperature=0.002").config.distill.loss,
    )
    np.testing.assert_allclose(targets, [[1 / (1 + np.e), np.e / (1 + np.e), 0, 0], [0, 0, 0, 1]], atol=1e-6)


def test_a_blunder_costs_its_chance_times_its_regret_up_to_a_limit(tmp_path):
    net, rows = student(AFTERSTATE), blank_rows(1)
    rows.boards[0, 1, 1], rows.values[0] = 1, [100_000, 99_700, 100_000, 0]
    loss = plan(tmp_path, "+exp=student", "distill.loss.temperature=0.001").config.distill.loss
    settings = [loss.model_copy(update={"regret_weight": weight}) for weight in (0, 0.5)]
    plain, charged = (losses(net, as_batch(net, rows, each), each) for each in settings)
    expected = 0.5 * net(torch.tensor(rows.boards))[0].softmax(dim=1)[0] @ torch.tensor([0.0, 3, 0, 100])
    torch.testing.assert_close(charged["policy_loss"] - plain["policy_loss"], expected)


def test_the_value_heads_logits_are_its_values_in_units_of_the_temperature():
    net, after = student(AFTERSTATE, objective={"move_reward": 25}, logit_share=0.003), afterstates(BOARDS)
    logs = np.log(net.value_function()(after.boards.reshape(-1, 4, 4)).reshape(-1, 4) / net.LEVEL_POINTS)
    found = net.value_logits(net(torch.tensor(BOARDS))[1]).detach().numpy()
    np.testing.assert_allclose(found[after.legal], logs[after.legal] / 0.003, atol=1e-3)


def test_calibration_measures_of_known_predictions():
    found = measures(
        np.array([[0.9, 0.1, 0, 0]] * 4 + [[0.5, 0.3, 0.2, 0]] * 4), np.array([0, 0, 1, 1, 0, 0, 1, 2])
    )
    assert found["agreement"] == 0.5 and found["confidence"] == pytest.approx(0.7)
    assert found["ece"] == pytest.approx(0.4 / 2)
    assert found["classwise_ece"] == pytest.approx((0.4 / 2 + (0.4 + 0.05) / 2 + 0.05 / 2) / 4)
    assert found["nll"] == pytest.approx(-np.log([0.9, 0.9, 0.1, 0.1, 0.5, 0.5, 0.3, 0.2]).mean())


def test_the_fitted_calibration_is_the_one_that_drew_the_moves():
    boards = np.tile(BOARDS, (400, 1, 1))
    net = student(AFTERSTATE, calibration={"temperature": 0.05, "power": 0.7})
    chances, random = StudentAgent(net).probabilities(boards, legal_moves(boards)), np.random.default_rng(0)
    moves = (chances.cumsum(axis=1) > random.random((len(boards), 1))).argmax(axis=1)
    rows = blank_rows(len(boards))._replace(boards=boards, moves=moves)
    fit = fit_calibration(StudentAgent(net), rows)
    assert fit.power == 0.7 and fit.temperature == pytest.approx(0.05, rel=0.1)


def fitted(optimiser_class, steps):
    """A linear map, fitted to inputs that are strongly correlated."""
    torch.manual_seed(0)
    inputs = torch.randn(200, 12) * torch.logspace(0, -1.3, 12) @ torch.linalg.qr(torch.randn(12, 12)).Q
    truth, weight = torch.randn(12, 5), torch.zeros(12, 5, requires_grad=True)
    optimiser = optimiser_class([weight], lr=0.1, betas=(0.9, 0.98), weight_decay=0.001)
    for _ in range(steps):
        optimiser.zero_grad()
        (inputs[torch.randint(200, (32,))] @ (weight - truth)).square().mean().backward()
        optimiser.step()
    return weight.detach(), (weight - truth).square().mean().item()


def test_soap_is_adamw_until_it_has_a_basis_and_then_finds_the_flat_directions_sooner():
    torch.testing.assert_close(fitted(Soap, 4)[0], fitted(torch.optim.AdamW, 4)[0])
    assert fitted(Soap, 200)[1] < fitted(torch.optim.AdamW, 200)[1] / 3


def test_calibration_is_a_softmax_of_the_powers_of_the_gaps():
    logits = np.float32([[3, -1, -np.inf, 2]])
    weights = np.exp(-np.array([0, 2, np.inf, 1]) / 4)
    found = calibrated(logits, Calibration(temperature=4, power=0.5))
    np.testing.assert_allclose(found[0], weights / weights.sum())


class Contrary(AfterstateNetwork):
    def forward(self, boards):
        return tuple(-each for each in super().forward(boards))


def test_an_earlier_student_of_a_subclass_still_plays_by_its_scores():
    earlier = student(AFTERSTATE)
    spec = StudentSpec(network=AFTERSTATE | {"_target_": f"{__name__}.Contrary"}, canonical=True)
    loaded = StudentAgent(load_student(spec, module_arrays(earlier)))
    expected = StudentAgent(earlier).preferences(BOARDS)
    np.testing.assert_allclose(loaded.preferences(BOARDS), expected, atol=1e-5)
