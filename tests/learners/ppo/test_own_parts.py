"""What a user's callbacks, optimisers and networks can count on in PPO."""

import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from tests.learners.ppo.runs import learner
from twenty48.core.errors import InputError
from twenty48.game.settings import STANDARD
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.learners.ppo.policy import PolicyNetwork
from twenty48.networks.kernels.adam import LeanAdamW
from twenty48.networks.optimisers import Optimiser


class Setting(BaseCallback):
    def __init__(self, name, value, as_schedule=False):
        super().__init__()
        self.name, self.value = name, (lambda _: value) if as_schedule else value

    def _on_step(self):
        setattr(self.model, self.name, self.value)
        return True


class Dumping(BaseCallback):
    def _on_step(self):
        if self.n_calls == 7:
            self.logger.record("mine/early", 7)
            self.logger.dump(self.num_timesteps)
        self.logger.record("mine/late", self.n_calls)
        return True


def two_rates(groups, lr):
    first, *others = groups[0]["params"]
    return torch.optim.SGD([{"params": [first], "lr": lr / 10}, {"params": others}], lr)


def warming(progress):
    return progress


class Layered(nn.Module):
    def __init__(self, actor, critic):
        super().__init__()
        layers = {"batch": nn.BatchNorm1d(16), "dropout": nn.Dropout(0.1), "layer": nn.LayerNorm(16)}
        self.actor = nn.Sequential(layers[actor], nn.Linear(16, 4, bias=False))
        self.critic = nn.Sequential(layers[critic], nn.Linear(16, 1))
        nn.init.zeros_(self.actor[1].weight)

    def forward(self, boards):
        return self.actor(boards.flatten(1).float()), self.critic(boards.flatten(1).float())[:, 0]


@pytest.mark.parametrize(
    ("name", "value", "as_schedule"),
    [
        ("target_kl", 1e-7, False),
        ("clip_range_vf", 0.01, False),
        ("clip_range_vf", 0.01, True),
        ("clip_range", 0.001, True),
        ("normalize_advantage", False, False),
        ("n_epochs", 3, False),
    ],
)
def test_an_attribute_that_a_callback_sets_acts_as_its_key_does(name, value, as_schedule):
    callback = f"{{_target_:{__name__}.Setting,name:{name},value:{value},as_schedule:{as_schedule}}}"
    by_callback = learner(f"+callbacks.setting={callback}").seeded_advance()
    assert by_callback == learner(f"ppo.{name}={value}").seeded_advance() != learner().seeded_advance()


def test_what_a_callback_dumps_is_logged_once():
    run = learner(f"+callbacks.dumping._target_={__name__}.Dumping")
    rows = run.seeded_advance(), run.seeded_advance()
    assert [(row.get("mine/early"), row["mine/late"]) for row in rows] == [(7, 90), (None, 180)]


def test_a_callback_knows_its_runs_folder(tmp_path):
    run = learner(f"+callbacks.dumping._target_={__name__}.Dumping", folder=tmp_path)
    assert run.callbacks["dumping"].logger.dir == str(tmp_path)


def test_an_optimisers_groups_keep_their_ratio_from_a_rate_of_zero_and_over_a_resume():
    plain = learner("ppo.learning_rate=0.01").config
    optimiser = Optimiser({"_target_": f"{__name__}.two_rates"})
    schedule = type(plain.schedule)({"_target_": f"{__name__}.warming"})
    own = plain.model_copy(update={"optimiser": optimiser, "schedule": schedule})
    first, resumed = PPOLearner(own, None), PPOLearner(own, None)
    first.seeded_advance()
    resumed.restore(first.state())
    resumed.seeded_advance()
    assert [group["lr"] for group in resumed.optimiser.param_groups] == pytest.approx([0.00025, 0.0025])


def test_layers_that_would_move_the_ratio_are_refused_in_the_actor_alone():
    def network(actor, critic):
        return PolicyNetwork({"_target_": f"{__name__}.Layered", "actor": actor, "critic": critic})

    for layer in ("batch", "dropout"):
        with pytest.raises(InputError, match="other logits in training mode, as BatchNorm and dropout do"):
            network(layer, "layer").check(STANDARD)
    (allowed := network("layer", "dropout")).check(STANDARD)
    run = PPOLearner(learner("ppo.learning_rate=1e-12").config.model_copy(update={"network": allowed}), None)
    assert run.seeded_advance()["train/approx_kl"] == pytest.approx(0, abs=1e-9)


def test_the_lean_adam_steps_as_torchs_does():
    found = []
    for kind in (LeanAdamW, torch.optim.AdamW):
        weights = [torch.ones(3, requires_grad=True) for _ in range(2)]
        optimiser = kind(weights, 0.1, (0.8, 0.9), eps=0.01, weight_decay=0.5, fused=True)
        for step in range(4):
            weights[step // 2].grad = torch.arange(3.0) - step  # the second has none at first
            optimiser.step()
        found.append(torch.cat(weights))
    assert torch.equal(*found)
