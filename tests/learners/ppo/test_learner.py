"""Repeatability, resume, interruption, schedules and divergence."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch

import twenty48
from tests.learners.ppo.runs import config, learner, random_boards
from twenty48.core import interrupt
from twenty48.core.errors import Diverged
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.learners.state import State
from twenty48.storage.files import read_arrays, write_arrays

VARIANTS = [
    ("schedule=cosine",),
    ("vecnormalize=off",),
    ("+exp=best", "network.hidden=[16,8]"),
    ("+exp=best", "network.hidden=[16,8]", "retries=0.8", "thinning=0.3"),
]


def finish(run):
    rows = []
    while not run.finished:
        rows.append(run.seeded_advance())
    return rows


def assert_same(found: State, expected: State):
    assert found.facts == expected.facts
    assert found.arrays.keys() == expected.arrays.keys()
    for name, array in expected.arrays.items():
        np.testing.assert_array_equal(found.arrays[name], array, err_msg=name)


@pytest.mark.parametrize("overrides", VARIANTS)
def test_a_restored_run_goes_on_exactly(overrides, tmp_path):
    whole = learner(*overrides)
    for _ in range(2):
        whole.seeded_advance()
    write_arrays(tmp_path / "checkpoint", "checkpoint", *whole.state())
    assert whole.state().facts["recent_games"]
    rows = finish(whole)

    resumed = learner(*overrides)
    resumed.restore(State(*read_arrays(tmp_path / "checkpoint", "checkpoint")))
    assert finish(resumed) == rows
    assert_same(resumed.state(), whole.state())


def test_the_seed_alone_decides_the_run():
    first, second, other = (finish(learner(f"seed={seed}", "steps=900")) for seed in (0, 0, 1))
    assert first == second != other


# An iteration checks once for each of its 90 moves and 8 minibatches.
@pytest.mark.parametrize(("iterations", "checks"), [(0, 95), (1, 40), (1, 95)])
def test_an_interrupt_leaves_the_state_in_which_the_iteration_began(iterations, checks, monkeypatch):
    whole, stopped = learner(), learner()
    for _ in range(iterations):
        whole.seeded_advance()
        stopped.seeded_advance()
    with monkeypatch.context() as patch:
        patch.setattr(interrupt.requested, "is_set", iter([False] * checks + [True]).__next__)
        with pytest.raises(interrupt.Interrupted):
            stopped.seeded_advance()
    assert_same(stopped.state(), whole.state())
    assert stopped.seeded_advance() == whole.seeded_advance()
    assert_same(stopped.state(), whole.state())


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        ("constant", [1, 1, 1]),
        ("linear", [1, 2 / 3, 1 / 3]),
        ("cosine", [1, 0.75, 0.25]),
        ("v2", [1, 13 / 18, 8 / 18]),
    ],
)
def test_schedules_start_at_the_full_rate_and_leave_the_last_update_some(schedule, shares):
    rows = finish(learner(f"schedule={schedule}", "ppo.learning_rate=0.001", "steps=1350"))
    assert [1000 * row["train/learning_rate"] for row in rows] == pytest.approx(shares)


@pytest.mark.parametrize(("follows", "last"), [(False, 0.03), (True, 0.01)])
def test_the_entropy_coefficient_can_follow_the_schedule(follows, last):
    run = learner("schedule=linear", f"schedule.entropy={follows}", "ppo.ent_coef=0.03", "steps=1350")
    finish(run)
    assert run.model.ent_coef == pytest.approx(last)


@pytest.mark.parametrize("name", ["adam", "soap"])
def test_weights_without_a_gradient_only_decay(name):
    """No board of a first rollout reaches the last level."""
    settings = ("network=afterstate", "ppo.learning_rate=0.01", "optimiser.weight_decay=2")
    run = learner(f"optimiser={name}", *settings)
    run.network.levels.data.fill_(1)
    run.seeded_advance()
    assert run.network.levels[-1].item() == pytest.approx(0.98**8)


def test_steps_round_up_to_whole_rollouts_without_a_negative_rate():
    run = learner("schedule=linear", "steps=500")
    assert finish(run)[-1]["train/learning_rate"] > 0
    assert run.steps == 900


def test_scores_and_reward_terms_are_logged_raw():
    """Before the first update, scaling the rewards cannot have changed the games."""
    plain, scaled = (learner("reward=score", *more) for more in (["vecnormalize=off"], ["reward_scale=0.01"]))
    rows = plain.seeded_advance(), scaled.seeded_advance()
    assert rows[0]["play/score"] == rows[1]["play/score"] > 100
    points = sum(game["r"] for game in plain.model.ep_info_buffer) + plain.games.batch.scores.sum()
    assert rows[0]["reward/score"] == rows[1]["reward/score"] == pytest.approx(points / 450)
    assert rows[0]["train/value_loss"] > 100 * rows[1]["train/value_loss"]


@pytest.mark.parametrize("choice", ["network=published", "network=afterstate", "+exp=best"])
def test_divergence_is_reported(choice):
    with pytest.raises(Diverged, match="NaN"):
        finish(learner(choice, "ppo.learning_rate=1e30"))


@pytest.mark.parametrize("model", ["published", "afterstate"])
def test_a_saved_model_decides_as_the_policy_does(model, tmp_path):
    run = learner(f"network={model}", "ppo.learning_rate=0.01", folder=tmp_path)
    run.seeded_advance()
    run.save()
    boards = random_boards(1100)
    expected = run.network(torch.from_numpy(boards))[0].detach().numpy()
    np.testing.assert_allclose(twenty48.load(tmp_path).preferences(boards), expected, atol=1e-5)


def test_ppo_learns():
    """Random play scores about 1,100."""
    settings = (
        "ppo.n_envs=32",
        "ppo.n_steps=32",
        "ppo.batch_size=256",
        "network.hidden=[32,16]",
        "steps=40k",
    )
    run = learner("+exp=best", "late_starts=0", "ppo.learning_rate=0.005", *settings)
    assert finish(run)[-1]["play/score"] > 1800


def test_run_d_learns():
    """In the narrow form, for half of the quick budget. Random play scores about 1,100."""
    rows = finish(PPOLearner(config("+exp=runD", "form=narrow", "steps=450k"), Path()))
    assert rows[0]["play/score"] < 1200 and rows[-1]["play/score"] > 1700
    assert rows[-1]["train/explained_variance"] > 0.6


def test_every_metric_is_documented():
    page = (Path(__file__).parents[3] / "docs" / "ppo.md").read_text(encoding="utf-8")
    names = {
        name for name in learner().seeded_advance() if not name.startswith(("reward/", "loss/", "play/tile_"))
    }
    assert names == set(re.findall(r"^\| `((?:train|play)/\w+)` \|", page, re.MULTILINE))
