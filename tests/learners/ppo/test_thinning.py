"""A thinned minibatch stands for the whole one."""

import numpy as np
import pytest
import torch

from tests.learners.ppo.runs import learner
from twenty48.learners.ppo.losses import Batch, entropy_loss, policy_loss, value_loss
from twenty48.learners.ppo.thinning import draw_rows


def test_on_average_the_gradient_and_the_loss_are_the_whole_minibatchs():
    random = np.random.default_rng(0)
    # A few advantages are far the largest, as in a long game.
    advantages, returns = torch.tensor(random.standard_t(2, (2, 200))).float()
    log_probs = torch.tensor(random.uniform(0.1, 1, 200)).float().log()
    outputs = torch.tensor(random.normal(size=(200, 5))).float().requires_grad_()
    legal, actions = torch.ones(200, 4, dtype=torch.bool), torch.tensor(random.integers(4, size=200))
    columns = outputs[:, :4], outputs[:, 4], legal, legal, actions, log_probs, returns, advantages, returns

    def loss(rows, weights):
        batch = Batch(None, *(column[rows] for column in columns), weights)
        return policy_loss(batch, 0.2) + 3 * value_loss(batch, None) + 0.1 * entropy_loss(batch)

    draws = [
        draw_rows(advantages, log_probs, 0.3, at) for at in (torch.arange(0.5, 2000) / 2000 * 2**20).long()
    ]
    thinned = torch.stack([loss(*drawn) for drawn in draws]).mean()
    whole = loss(slice(None), torch.full([200], 1 / 200))
    assert thinned.item() == pytest.approx(whole.item(), rel=0.005)
    gradients = [torch.autograd.grad(each, outputs, retain_graph=True)[0] for each in (thinned, whole)]
    np.testing.assert_allclose(*gradients, rtol=0.02)
    drawn = [rows[weights > 0] for rows, weights in draws]
    assert all(40 <= len(rows) <= 60 and advantages.argmax() in rows for rows in drawn)


@pytest.mark.parametrize("advantages", [[0, 0], [1, -1], [0] * 50, [1, np.nan, 2]])
def test_some_row_is_always_drawn(advantages):
    advantages = torch.tensor(advantages).float()
    for offset in torch.tensor([0, 2**19, 2**20 - 1]):
        _, weights = draw_rows(advantages, torch.zeros_like(advantages), 1e-6, offset)
        assert weights.any() and weights.isfinite().all()


def test_an_update_shows_the_network_only_its_share():
    run, seen = learner("+exp=best", "network.hidden=[16,8]", "thinning=0.25"), []
    run.seeded_advance()
    run.network.register_forward_pre_hook(
        lambda network, inputs: seen.append(network.training and len(inputs[0]))
    )
    run.seeded_advance()
    assert 0.1 < sum(seen) / (2 * 450) < 0.26  # two epochs of a rollout
