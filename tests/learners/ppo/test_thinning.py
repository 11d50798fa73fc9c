"""A thinned minibatch stands for the whole one."""

import numpy as np
import pytest

from tests.learners.ppo.runs import learner
from twenty48.learners.ppo.loss import Samples, ppo_loss
from twenty48.learners.ppo.thinning import all_rows, draw_rows


def minibatch(count):
    """With advantages of which a few are far the largest, as in a long game."""
    random = np.random.default_rng(0)
    advantages, returns, values = random.standard_t(2, (3, count)).astype(np.float32)
    moves = random.integers(4, size=(count, 1)).astype(np.float32)
    log_probs = np.log(random.uniform(0.1, 1, count)).astype(np.float32)
    batch = Samples(np.zeros(count), np.ones((count, 4), np.float32), moves, log_probs, advantages, returns)
    return batch, random.normal(size=(count, 4)).astype(np.float32), values


def test_on_average_the_gradient_and_the_loss_are_the_whole_minibatchs():
    batch, logits, values = minibatch(200)

    def flat(drawn):
        of_logits, of_values, loss = ppo_loss(
            batch, drawn, logits[drawn.rows], values[drawn.rows], 0.2, 0.1, 3
        )
        gradient = np.zeros((200, 5))
        gradient[drawn.rows] = np.c_[of_logits, of_values]
        return np.r_[gradient.ravel(), loss]

    draws = [draw_rows(batch.advantages, batch.log_probs, 0.3, at) for at in np.arange(0.5, 2000) / 2000]
    np.testing.assert_allclose(np.mean([*map(flat, draws)], axis=0), flat(all_rows(200)), rtol=0.02)
    assert all(40 <= len(drawn.rows) <= 60 and batch.advantages.argmax() in drawn.rows for drawn in draws)


@pytest.mark.parametrize("advantages", [[0, 0], [1, -1], [0] * 50])
def test_some_row_is_always_drawn(advantages):
    advantages = np.array(advantages, np.float32)
    for uniform in (0, 0.5, 0.999):
        drawn = draw_rows(advantages, np.zeros_like(advantages), 1e-6, uniform)
        assert len(drawn.rows) and np.isfinite(drawn.weights).all()


def test_a_nan_reaches_the_loss():
    assert 1 in draw_rows(np.array([1, np.nan, 2]), np.zeros(3), 0.01, 0.5).rows


def test_an_update_shows_the_network_only_its_share():
    run, seen = learner("+exp=best", "network.hidden=[16,8]", "thinning=0.25"), []
    run.seeded_advance()
    run.network.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))
    run.seeded_advance()
    assert 0.1 < sum(seen) / (2 * 450) < 0.26  # two epochs of a rollout
