"""Replays from graphs against plain torch: on a GPU if there is one, and else on the fake device."""

from contextlib import nullcontext

import pytest
import torch

from tests.commands import job
from tests.fake_device import NAME, FakeDevice, FakeGraph
from tests.learners.ppo.runs import learner as ppo_learner
from twenty48.learners.base import checked_config
from twenty48.learners.distill.learner import DistillLearner
from twenty48.networks.kernels import graphs

DEVICE = "cuda" if torch.cuda.is_available() else NAME


@pytest.fixture
def card(monkeypatch):
    """A context for the device's work."""
    if DEVICE == "cuda":
        return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", FakeGraph)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(graphs, "_recording_stream", str)
    monkeypatch.setattr(FakeDevice, "has_graphs", True)
    return FakeDevice()


@pytest.fixture
def replays(card, monkeypatch):
    """Grows by one at each replay."""
    replay, seen = torch.cuda.CUDAGraph.replay, []
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: seen.append(1) or replay(graph))
    return seen


@pytest.mark.parametrize(
    "words", ["+exp=runD ppo.clip_range_vf=0.1", "+exp=best_longest optimiser=adam network.hidden=[8]"]
)
def test_updates_are_the_same_while_a_callback_changes_the_settings(words, card, replays, monkeypatch):
    def trained():
        run = ppo_learner(*words.split(), f"device={DEVICE}", "ppo.n_envs=72", "ppo.n_steps=4")
        model, rows = run.model, []
        for factor in (1, 0.1):
            model.clip_range, model.vf_coef, model.max_grad_norm = 0.02 * factor, factor, 0.1 / factor
            model.normalize_advantage = factor == 1
            rows.append(run.seeded_advance())
        return rows, [weight.detach().cpu() for weight in run.network.parameters()]

    with card:
        found = trained()
        assert len(replays) == 2 * (4 + 3)  # not an update's first step or minibatch, nor a short minibatch
        monkeypatch.setattr(graphs, "may_replay", lambda network: False)
        torch.testing.assert_close(found, trained(), rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("words", ["network=afterstate_tiny distill.micro_batch=200", "network=conv"])
def test_a_student_is_the_same_also_once_its_weights_have_moved(words, outputs, card, replays, monkeypatch):
    planned = job(outputs, "+exp=student", "optimiser=adam", "steps=1M", *words.split())

    def trained():
        run = DistillLearner(checked_config(planned.values).updated(device=DEVICE), planned.folder)
        for _ in range(2):
            for weight in run.student.parameters():
                weight.data = 0.9 * weight.data  # as some optimisers do
            run.advance(), run.advance(), run.advance()
        return run.state().facts["sums"], [weight.detach().cpu() for weight in run.student.parameters()]

    with card:
        found = trained()
        assert len(replays) == 4
        monkeypatch.setattr(graphs, "may_replay", lambda network: False)
        torch.testing.assert_close(found, trained(), rtol=1e-3, atol=1e-4)


def test_nothing_is_replayed_beside_a_hook_a_kept_output_or_a_users_term(card, replays):
    with card:
        run, seen = ppo_learner(f"device={DEVICE}", "ppo.n_epochs=1"), []
        run.seeded_advance()
        assert len(replays) == 2
        with run.network.actor.register_forward_hook(lambda *_: seen.append("hook")):
            run.model.train()
        kept = run.network(torch.tensor(run.games.observe(), device=DEVICE))
        run.model.train()
        del kept
        run.model.own_terms = {"own": lambda batch: seen.append("term") or batch.values.mean()}
        run.model.train()
    assert seen == ["hook"] * 4 + ["term"] * 4 and len(replays) == 2
