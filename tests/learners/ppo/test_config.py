"""The shipped arms against the published tables, and the checks of their settings."""

import pytest

from tests.learners.ppo.runs import config
from twenty48.core.errors import InputError

COMMON = {
    "n_envs": 8,
    "batch_size": 512,
    "gamma": 0.99,
    "clip_range": 0.2,
    "vf_coef": 0.5,
    "max_grad_norm": 0.5,
    "clip_range_vf": None,
    "target_kl": None,
    "normalize_advantage": True,
}
V1 = COMMON | {"learning_rate": 3e-4, "n_steps": 2048, "n_epochs": 10, "gae_lambda": 0.95, "ent_coef": 0}
V2 = V1 | {"ent_coef": 0.01}
V3 = V2 | {"learning_rate": 2.5e-4, "n_steps": 4096, "n_epochs": 4, "gae_lambda": 0.9}
REWARD_1 = {"merge": 1, "empty": 0.1, "monotonicity": 0.3}
REWARD_2 = {"merge_squared": 1, "empty": 0.1, "monotonicity": 0.5, "survival": 0.01}
REWARD_3 = REWARD_2 | {"monotonicity": 0.4, "survival": 0.005}
SMALL, LARGE = ([64, 64], [64, 64]), ([128, 128], [256, 256])


@pytest.mark.parametrize(
    ("arm", "ppo", "reward", "heads", "last_rate", "normalised"),
    [
        ("v1", V1, REWARD_1, SMALL, 3e-4, False),
        ("v2", V2, REWARD_2, LARGE, 5e-5, False),
        ("v3", V3, REWARD_3, LARGE, 2.5e-4, True),
        ("runA", V2, REWARD_1, SMALL, 3e-4, False),
        ("runB", V1, REWARD_2, SMALL, 3e-4, False),
        ("runC", V2, REWARD_2, LARGE, 5e-5, False),
        ("runD", V3, REWARD_3, LARGE, 2.5e-4, True),
        ("runE", V3, REWARD_3, LARGE, 2.5e-4, False),
        ("runF", V3 | {"ent_coef": 0.02}, REWARD_3, LARGE, 2.5e-4, True),
    ],
)
def test_arms_have_the_published_settings(arm, ppo, reward, heads, last_rate, normalised):
    run = config(f"+exp={arm}")
    assert (run.ppo.model_dump(), run.reward, run.vecnormalize.enabled) == (ppo, reward, normalised)
    assert (
        run.network["channels"],
        run.network["features"],
        run.network["actor"],
        run.network["critic"],
    ) == (
        128,
        256,
        *heads,
    )
    assert run.ppo.learning_rate * run.schedule.function()(1) == pytest.approx(last_rate)
    assert run.steps == (3_000_000 if arm.startswith("run") else 10_000_000)
    assert (run.reward_scale, run.late_starts, run.network["shared"]) == (1, 0, True)


def test_only_the_code_in_use_decides_reuse():
    terms = [part.factory.__name__ for part in config("reward.empty=0", "+reward.score=0.5").implied_parts()]
    assert terms == ["merge_squared", "monotonicity", "score", "survival"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["+reward.luck=1"], "no term luck: add it under `terms`, or choose from .*empty, .*merge"),
        (["reward.empty=-1"], "reward.empty=-1"),
        (["reward=score", "reward.score=0"], "at least one term"),
        (["ppo.learning_rate=nan"], "ppo.learning_rate=nan"),
        (["ppo.n_envs=1", "ppo.n_steps=513"], "minibatch of one"),
        (["ppo.n_steps=1G"], "above the limit"),
        (["network.channels=0"], "network.channels=0"),
        (["late_starts=1"], "late_starts=1"),
    ],
)
def test_bad_settings_are_named(overrides, message):
    with pytest.raises(InputError, match=message):
        config(*overrides)
