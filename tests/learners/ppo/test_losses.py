"""`losses` adds, replaces and removes the terms of PPO's loss."""

import json

import pytest
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector

from tests.commands import job, plan
from tests.learners.ppo.runs import learner
from twenty48.core.errors import InputError
from twenty48.game.jit import set_threads
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.learners.ppo.policy import PolicyNetwork
from twenty48.networks.kernels import passes, without_kernels
from twenty48.sweeps.plan import refuse_idle_keys


def squared_error(batch, weight=1.0):
    return weight * batch.mean((batch.values - batch.returns) ** 2)


def mirrored(batch):
    logits, values = batch.network(batch.boards.flip(2))
    return batch.mean((logits[:, [0, 1, 3, 2]] - batch.logits) ** 2) + batch.mean((values - 1) ** 2)


def empty_cells(batch):
    return batch.mean((batch.empty - (batch.boards == 0).sum(dim=(1, 2))) ** 2)


def drawn_moves(batch):
    return batch.mean(torch.ones_like(batch.values)) + 0 * batch.values.sum()


class Growing:
    def __init__(self):
        self.calls = 0

    def __call__(self, batch):
        self.calls += 1
        return self.calls * batch.mean(batch.logits**2) * torch.rand(()) + batch.progress

    def state_dict(self):
        return {"calls": self.calls}

    def load_state_dict(self, state):
        self.calls = state["calls"]


class ThreeHeads(nn.Module):
    splits_batches = True

    def __init__(self):
        super().__init__()
        self.heads, self.third = nn.Linear(16, 5), nn.Linear(16, 1)

    def forward(self, boards):
        cells = boards.flatten(1).float()
        return self.heads(cells)[:, :4], self.heads(cells)[:, 4], {"empty": self.third(cells)[:, 0]}


def term(name, function, arguments=""):
    return f"+losses.{name}={{_target_:{__name__}.{function}{arguments}}}"


def update(run):
    """The change in the weights, and the metrics."""
    before = parameters_to_vector(run.network.parameters())
    metrics = run.seeded_advance()
    return (parameters_to_vector(run.network.parameters()) - before).detach(), metrics


def alike(first, second):
    return (first - second).norm() < 0.01 * first.norm()


def test_a_replaced_term_keeps_its_coefficient_and_an_added_one_has_none():
    ours, metrics = update(learner("ppo.vf_coef=0.2"))
    replaced, theirs = update(learner("ppo.vf_coef=0.1", term("value", "squared_error", ",weight:2")))
    added, others = update(learner("+losses.value=null", term("mine", "squared_error", ",weight:0.2")))
    assert alike(ours, replaced) and alike(ours, added) and not alike(ours, update(learner())[0])
    assert theirs == pytest.approx(metrics, rel=1e-3, abs=1e-6)
    assert others["loss/mine"] == pytest.approx(0.2 * others["train/value_loss"], rel=1e-5)
    assert "loss/value" not in others and others["train/critic_grad_norm"] == 0


@pytest.mark.parametrize("arm", [("+exp=runD",), ("+exp=best", "network.hidden=[16,8]", "optimiser=adam")])
def test_the_network_on_other_boards_has_the_gradients_of_plain_torch(arm):
    fast, _ = update(learner(*arm, term("mirrored", "mirrored")))
    with without_kernels():
        plain, _ = update(learner(*arm, term("mirrored", "mirrored")))
    assert alike(fast, plain) and not alike(fast, update(learner(*arm))[0])


def test_a_thinned_minibatchs_mean_is_that_of_the_whole_one():
    metrics = learner("thinning=0.3", "ppo.n_epochs=8", term("one", "drawn_moves")).seeded_advance()
    assert metrics["loss/one"] == pytest.approx(1, abs=0.08)


def test_further_outputs_train_their_head_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(passes, "_WORK_FOR_A_THREAD", 1)
    config = learner("ppo.batch_size=450", term("empty", "empty_cells")).config
    config = config.model_copy(update={"network": PolicyNetwork({"_target_": f"{__name__}.ThreeHeads"})})
    config.network.check(config.game)
    changes = []
    for threads in (1, 3):
        set_threads(threads)
        changes.append(update(PPOLearner(config, None))[0])
    assert alike(*changes) and changes[0][-1] != 0


def test_a_term_with_state_and_chance_resumes_exactly():
    whole, resumed = (learner(term("growing", "Growing")) for _ in range(2))
    whole.seeded_advance()
    state = whole.state()
    resumed.restore(type(state)(state.arrays, json.loads(json.dumps(state.facts))))
    metrics = whole.seeded_advance()
    assert resumed.seeded_advance() == metrics and metrics["loss/growing"] > 0.25  # its progress


HEAD = "import os, torch\nfrom torch import nn\n"
NETWORK = """
class Net(nn.Module):
 def __init__(s): super().__init__(); s.f = nn.Linear(16, 5)
 def forward(s, b): x = s.f(b.flatten(1).float()); return x[:, :4], x[:, 4], {}
def term(b): return b.mean(b.values)
"""
SLOPE = """
def term(b):
 return torch.autograd.grad(b.values.sum(), b.network.critic[0].weight, create_graph=True)[0].sum()
"""


@pytest.mark.parametrize(
    ("code", "word", "fault"),
    [
        ("def term(b): return b.values", "", r"losses.mine: ideas.term should give a scalar tensor.* \[24\]"),
        ("def term(b): return b.values.mean().item()", "", "should give a scalar tensor"),
        ("def term(b): return b.returns.mean()", "", "has no gradient"),
        ("def term(b): return torch.ones((), requires_grad=True)", "", "has no gradient"),
        ("def term(b): return b.values.mean() / 0", "", "finite number, but gave -?inf"),
        ("def term(b): return (0 * b.values.mean()).sqrt()", "", "gradient that is NaN"),
        ("def term(b): return b.bins.mean()", "", r"no attribute 'bins' \(ideas.py, line 3\)"),
        ("def term(b): return b.mean(b.returns.mul_(2) * b.values)", "", "changes batch.returns"),
        ("def term(): pass", "", "takes 0 positional arguments"),
        ("class term(nn.Linear):\n def __init__(s): super().__init__(1, 1)", "", "nothing would train"),
        ("def term(b): return b.values.mean()", "thinning=0.5", r"biased by thinning.*batch.mean\(x\)"),
        ("def term(b): return b.mean(b.values) + b.logits.mean()", "thinning=0.5", "biased by thinning"),
        (SLOPE, "", "set kernels=false"),
        (NETWORK.format("x"), "network=mine", "further outputs as a dict"),
        (NETWORK.format("{'total': x.sum()}"), "network=mine", "with a row for each board"),
        (NETWORK.format("{'returns': x}"), "network=mine", "has returns already"),
    ],
)
def test_a_faulty_term_is_refused_before_training(write, tmp_path, code, word, fault):
    write("ideas.py", HEAD + code)
    conf = write("conf/network/mine.yaml", "_target_: ideas.Net").parents[1]
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, "+losses.mine._target_=ideas.term", *word.split(), conf=conf)


@pytest.mark.parametrize(
    ("code", "word"),
    [
        ("def term(b): return sum(w.square().sum() for w in b.network.parameters())", "thinning=0.5"),
        ("def term(b): return b.mean(b.logits * torch.randn_like(b.logits))", "thinning=0.5"),
        (SLOPE, "kernels=false"),
    ],
)
def test_a_sound_term_is_not(write, tmp_path, code, word):
    write("ideas.py", HEAD + code)
    assert plan(tmp_path, "+losses.mine._target_=ideas.term", word).config.losses["mine"]


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ([term("value", "squared_error"), "ppo.clip_range_vf=0.2"], "clip_range_vf clips our value term"),
        ([term("policy", "mirrored"), "ppo.clip_range=0.1"], "ppo.clip_range has no effect"),
        (["+losses.value=null", "ppo.vf_coef=1"], "ppo.vf_coef has no effect"),
        (["+losses.entropy=null", "ppo.ent_coef=1"], "ppo.ent_coef has no effect"),
        (["+losses.entropy=null", "schedule=linear", "schedule.entropy=true"], "needs an entropy term"),
        (["+losses.Entropy=null"], "ours is called entropy"),
        (["+losses={policy:null,value:null,entropy:null}"], "every term is removed"),
        (["+exp=student", "+losses.value=null"], "unknown key losses"),
    ],
)
def test_a_key_that_cannot_act_is_refused(tmp_path, words, fault):
    with pytest.raises(InputError, match=fault):
        refuse_idle_keys([plan(tmp_path, *words)])


def test_a_term_that_answers_otherwise_is_another_run(write, tmp_path, monkeypatch):
    write("ideas.py", HEAD + "def term(b): return float(os.environ['WEIGHT']) * b.mean(b.values**2)")
    folders = []
    for weight in "112":
        monkeypatch.setenv("WEIGHT", weight)
        folders.append(job(tmp_path, "+losses.mine._target_=ideas.term").folder)
    assert folders[0] == folders[1] != folders[2]
