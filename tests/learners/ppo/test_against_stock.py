"""The fast path computes what plain Conv2d and sb3-contrib's own classes compute."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize
from torch.nn.utils import parameters_to_vector

from tests.learners.ppo.runs import config, learner, random_boards
from twenty48.bench.stock import stock_model
from twenty48.envs.sb3 import Game2048VecEnv
from twenty48.game.jit import set_threads
from twenty48.game.observations import one_hot
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.networks.kernels import passes


def paired_weights(ours: PPOLearner, stock: MaskablePPO) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Views of each of our parameters and of the stock one that it stands for."""
    policy, network = stock.policy, ours.network
    extractors = [policy.pi_features_extractor, policy.vf_features_extractor]
    pairs, layers = [], []
    for trunk, extractor in zip(network.trunks, extractors, strict=False):
        linear = extractor.layers[5]
        by_cell = linear.weight.view(linear.out_features, -1, 16).permute(0, 2, 1)
        pairs += [(trunk.linear.weight.view(by_cell.shape), by_cell), (trunk.linear.bias, linear.bias)]
        layers += [(trunk.first, extractor.layers[0]), (trunk.second, extractor.layers[2])]
    layers += zip(network.actor, [*policy.mlp_extractor.policy_net, policy.action_net], strict=True)
    layers += zip(network.critic, [*policy.mlp_extractor.value_net, policy.value_net], strict=True)
    for mine, theirs in layers:
        pairs += zip(mine.parameters(), theirs.parameters(), strict=True)
    assert len(pairs) == len(list(network.parameters())) == len(list(policy.parameters()))
    return [(mine.detach(), theirs.detach()) for mine, theirs in pairs]


def twins(*overrides: str) -> tuple[PPOLearner, MaskablePPO]:
    """Our learner and a stock model with equal weights, on equal games."""
    ours = learner("ppo.n_steps=140", *overrides)
    stock = stock_model(ours.config, Game2048VecEnv(ours.config.ppo.n_envs, reward=ours.config.reward))
    for mine, theirs in paired_weights(ours, stock):
        mine += 0.05 * torch.randn_like(mine)  # so that no bias is zero, and no policy uniform
        theirs.copy_(mine)
    return ours, stock


@pytest.mark.parametrize(
    "overrides",
    [
        (),
        ("vecnormalize=off",),
        ("network.shared=false",),
        ("ppo.clip_range=0.01", "ppo.max_grad_norm=99"),
        ("ppo.clip_range_vf=0.02", "ppo.normalize_advantage=false"),
        ("ppo.target_kl=1e-5",),
    ],
)
def test_a_rollout_and_an_update_match_the_stock_ones(overrides, monkeypatch):
    ours, stock = twins(*overrides)
    start = [mine.clone() for mine, _ in paired_weights(ours, stock)]
    fast, steps = ours.model, ours.config.ppo.n_steps
    fast.collect_rollouts(fast.env, ours._callback, fast.rollout_buffer, steps)

    # The two draw their moves differently, so the stock rollout replays ours.
    moves = iter(torch.from_numpy(fast.rollout_buffer.actions[:, :, 0].copy()))
    monkeypatch.setattr(stock.policy.action_dist, "sample", lambda: next(moves))
    _, callback = stock._setup_learn(ours.config.steps)
    stock.collect_rollouts(stock.env, callback, stock.rollout_buffer, steps)
    assert stock.rollout_buffer.episode_starts[1:].any()
    boards = fast.rollout_buffer.observations.reshape(-1, 4, 4)
    np.testing.assert_array_equal(one_hot(boards), stock.rollout_buffer.observations.reshape(-1, 16, 4, 4))
    for name in ("action_masks", "episode_starts", "rewards", "log_probs", "values", "advantages", "returns"):
        found, expected = (getattr(model.rollout_buffer, name) for model in (fast, stock))
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4, err_msg=name)
    assert list(fast.ep_info_buffer) == list(stock.ep_info_buffer)

    np.random.seed(0)  # noqa: NPY002 (SB3 shuffles with it)
    metrics = fast.train()
    np.random.seed(0)  # noqa: NPY002
    stock.train()
    taken = {state["step"].item() for each in (fast, stock) for state in each.policy.optimizer.state.values()}
    assert len(taken) == 1 and (taken != {12}) == bool(fast.target_kl)  # of two epochs of six minibatches
    for before, (mine, theirs) in zip(start, paired_weights(ours, stock), strict=True):
        assert (mine - theirs).norm() < 0.01 * (theirs - before).norm()
    logged = {name.removeprefix("train/"): value for name, value in stock.logger.name_to_value.items()}
    logged |= {"policy_loss": logged["policy_gradient_loss"], "entropy": -logged["entropy_loss"]}
    terms = [metrics.pop(f"loss/{name}") for name in ("policy", "value", "entropy")]
    weighted = logged["policy_loss"], 0.5 * logged["value_loss"], 0.01 * logged["entropy_loss"]
    assert terms == pytest.approx(weighted, rel=1e-3, abs=1e-5)
    metrics = {name.removeprefix("train/"): value for name, value in metrics.items()}
    assert metrics == pytest.approx({name: logged[name] for name in metrics}, rel=1e-3, abs=1e-5)


def test_an_update_that_is_split_over_threads_matches_one_that_is_not(monkeypatch):
    monkeypatch.setattr(passes, "_WORK_FOR_A_THREAD", 1)
    changes = []
    for threads in (1, 3):
        set_threads(threads)
        ours = learner("ppo.batch_size=449", "ppo.n_steps=180")
        before = parameters_to_vector(ours.network.parameters())
        ours.seeded_advance()
        changes.append(parameters_to_vector(ours.network.parameters()) - before)
    assert 0 < (changes[0] - changes[1]).norm() < 0.01 * changes[0].norm()


def test_vecnormalize_has_the_agents_discount():
    env = learner("ppo.gamma=0.9").model.env
    assert isinstance(env, VecNormalize)
    assert (env.gamma, env.clip_reward, env.norm_reward, env.norm_obs) == (0.9, 10, True, False)
    assert learner("vecnormalize=off").model.get_vec_normalize_env() is None


def test_weights_start_as_the_stock_ones_do():
    ours = learner()
    for mine, theirs in paired_weights(ours, stock_model(ours.config)):
        assert mine.norm().item() == pytest.approx(theirs.norm().item(), rel=1e-4)


def test_the_published_network_has_the_published_size():
    network = PPOLearner(config("+exp=runD"), None).network
    assert sum(weight.numel() for weight in network.parameters()) == 780_293


def test_sb3s_predict_works_and_keeps_to_the_mask():
    ours, stock = twins()
    boards = random_boards(50)
    masks = ~np.eye(4, dtype=bool)[np.arange(50) % 4]
    found, _ = ours.model.predict(boards, action_masks=masks, deterministic=True)
    expected, _ = stock.predict(one_hot(boards), action_masks=masks, deterministic=True)
    np.testing.assert_array_equal(found, expected)
    assert masks[np.arange(50), found].all()


@pytest.mark.parametrize("silenced", ["actor", "critic"])
def test_gradient_norms_are_those_of_the_stock_loss(silenced, monkeypatch):
    ours = learner("ppo.batch_size=450", "ppo.n_epochs=1")
    model = ours.model
    model.collect_rollouts(model.env, ours._callback, model.rollout_buffer, model.n_steps)
    actor, critic = model.gradient_norms()
    if silenced == "actor":
        model.ent_coef, model.rollout_buffer.advantages[:] = 0, 0
    else:
        model.vf_coef = 0
    norms, clip = [], torch.nn.utils.clip_grad_norm_
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *given: norms.append(clip(*given).item()))
    MaskablePPO.train(model)
    assert norms == [pytest.approx(critic if silenced == "actor" else actor, rel=1e-3)]
