"""Each kind of part, from a user's folder: it is used, it is held to its contract, and it needs trust."""

import json
import re
import shutil

import numpy as np
import pytest

import twenty48
from tests.commands import curve, interrupt, job, plan, train
from twenty48.core.errors import InputError
from twenty48.game.settings import STANDARD
from twenty48.learners.base import checked_config
from twenty48.storage import record

HEAD = """
import numpy as np, torch, twenty48
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn
"""
IDEAS = f"""{HEAD}
class Net(nn.Module):
    def __init__(self, activation):
        super().__init__()
        self.layers = nn.Sequential(nn.LazyLinear(8), nn.LayerNorm(8), activation, nn.Linear(8, 5))
    def forward(self, boards):
        assert boards.dtype == torch.uint8
        outputs = self.layers(boards.flatten(1).float())
        return outputs[:, :4], outputs[:, 4]

def largest(transition, power):
    return transition.boards.max(axis=(1, 2)) ** float(power)

class Sign(torch.optim.Optimizer):
    def __init__(self, params, lr, shrink):
        super().__init__(params, dict(lr=lr, shrink=shrink, factor=1.0))
    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            group["factor"] *= group["shrink"]
            for p in group["params"]:
                if p.grad is not None:
                    self.state[p]["count"] = count = self.state[p].get("count", 0) + 1
                    p -= group["lr"] * group["factor"] * p.grad.sign() / count

def halved(progress, shape):
    return 0.5 if progress >= shape else 1.0

class Counting(BaseCallback):
    def __init__(self, stop_at):
        super().__init__()
        self.stop_at, self.games = stop_at, 0
    def _on_step(self):
        self.games += int(self.locals["dones"].sum())
        self.logger.record("mine/calls", self.n_calls)
        self.logger.record("mine/games", self.games)
        return self.num_timesteps < self.stop_at
    def state_dict(self):
        return dict(games=self.games)
    def load_state_dict(self, state):
        self.games = state["games"]
"""
EVERYTHING = """
defaults: [runD, override /network: mine, override /optimiser: mine, override /schedule: mine, _self_]
steps: 5000
ppo: {n_envs: 16, learning_rate: 5e-4}
terms: {largest: {_target_: ideas.largest, power: 0}}
reward: {largest: 0.25}
callbacks: {counting: {_target_: ideas.Counting, stop_at: 4000}}
"""


@pytest.fixture
def conf(write, tmp_path):
    write("ideas.py", IDEAS)
    for group in ("network",):
        write(f"conf/{group}/mine.yaml", "_target_: ideas.Net\nactivation: {_target_: torch.nn.GELU}")
    write("conf/optimiser/mine.yaml", "_target_: ideas.Sign\n_partial_: true\nshrink: 0.99")
    write("conf/schedule/mine.yaml", "_target_: ideas.halved\nshape: 0.4")
    write("conf/exp/everything.yaml", EVERYTHING)
    return tmp_path / "conf"


def test_ppo_uses_every_part_and_resumes_exactly_with_them(conf, tmp_path):
    rows = [row for row in curve(train(tmp_path, "+exp=everything", conf=conf)) if "eval/score" not in row]
    assert [row["global_step"] for row in rows] == [1024, 2048, 3072, 4000]
    assert [row.get("train/learning_rate") for row in rows] == [5e-4, 5e-4, 2.5e-4, None]
    assert [row["mine/calls"] for row in rows] == [64, 128, 192, 250] and rows[-1]["mine/games"] > 0
    assert rows[0]["reward/largest"] == 0.25

    config = checked_config(job(tmp_path, "+exp=everything", conf=conf).values)
    whole, resumed = (config.learner.factory(config, tmp_path) for _ in range(2))
    whole.seeded_advance(), whole.seeded_advance()
    arrays, facts = whole.state()
    resumed.restore(type(whole.state())(arrays, json.loads(json.dumps(facts))))
    assert resumed.seeded_advance() == whole.seeded_advance()


def test_distillation_uses_the_same_parts(conf, outputs):
    folder = train(outputs, "+exp=student", "network=mine", "optimiser=mine", "schedule=mine", conf=conf)
    assert record.read_metrics(folder)[-2]["train/learning_rate"] == pytest.approx(0.5e-2 * 16 / 21)
    for depth in (None, 1):
        agent = twenty48.load(folder, depth=depth, trusted=["ideas", "torch.nn"])
        assert agent.act([[[0, 1, 0, 0], [0] * 4, [0] * 4, [0] * 4]])[0] in (1, 2, 3)


def test_an_edit_changes_the_arms_that_use_its_file_and_no_others(conf, write, tmp_path):
    arms = [["+exp=runD"], ["+exp=runD", "network=mine"], ["+exp=runD", "schedule=mine"]]

    def folders():
        return [job(tmp_path, *arm, conf=conf).folder for arm in arms]

    before = folders()
    write("ideas.py", IDEAS.replace("nn.LayerNorm(8)", "nn.LayerNorm(8, 0.1)"))
    assert [a == b for a, b in zip(before, folders(), strict=True)] == [True, False, False]


MODULE = "class Part(nn.Module):\n def __init__(s): super().__init__(); s.f = nn.Linear(16, 4)\n def forward(s, b): "
LEARNER = "class Part(twenty48.Learner):\n"
AS = {
    "network": ["network=part"],
    "term": ["+terms.part._target_=ideas.Part", "+reward.part=1"],
    "optimiser": ["optimiser=part"],
    "schedule": ["schedule=part"],
    "callback": ["+callbacks.part._target_=ideas.Part"],
    "agent": ["+exp=labels", "labels.teacher.agent=ideas.Part"],
    "learner": ["learner=part"],
}


@pytest.fixture
def part(write, tmp_path):
    for group in ("network", "optimiser", "schedule"):
        write(f"conf/{group}/part.yaml", "_target_: ideas.Part")
    write("conf/learner/part.yaml", "learner: {_target_: ideas.Part}\nsteps: 5")
    return lambda code: write("ideas.py", HEAD + code)


@pytest.mark.parametrize(
    ("kind", "code", "fault"),
    [
        ("network", MODULE + "return s.f(b.flatten(1).float())", r"logits \[3, 4\], values \[3\].*gave Tensor of torch.float32 \[3, 4\]"),
        ("network", MODULE + "x = s.f(b.flatten(1).float()); return x, x[:, :1]", r"values \[3\].*gave .*\[3, 1\]"),
        ("network", MODULE + "x = s.f(b.flatten(1).float()); return x, x[:, :1].squeeze()", r"values \[1\].*gave .*\[\]"),
        ("network", MODULE + "x = s.f(b.flatten(1).float()); return x / 0, x[:, 0]", "finite numbers"),
        ("network", MODULE + "x = s.f(b.flatten(1).float()); return x.detach(), x[:, 0]", "depend on its parameters"),
        ("network", MODULE + "return s.f(b.flatten(1))", r"raised RuntimeError: .*\(ideas.py, line 7\)"),
        ("network", "def Part(): return 3", "make a torch.nn.Module, but gave 3"),
        ("network", "def Part(width): pass", "missing 1 required .* 'width'"),
        ("network", "import absent", r"importing ideas.Part raised ModuleNotFoundError.*absent.*line 5"),
        ("network", "def Part(:", "raised SyntaxError.*ideas.py, line 5"),
        ("network", "", "there is no Part in ideas"),
        ("term", "import argparse; argparse.ArgumentParser().parse_args(['+exp=runD'])", r"called parse_args\(\) \(ideas.py, line 5\): put that under if __name__"),
        ("term", "def Part(t): return t.boards.max()", "one number for each of 7 games, but gave uint8"),
        ("term", "def Part(t): return np.full(len(t.gains), np.nan)", "finite numbers, but gave nan"),
        ("term", "def Part(t): t.boards[:] = 0; return t.gains", "wrote into it"),
        ("optimiser", "def Part(groups, lr): return groups", "make a torch.optim.Optimizer"),
        ("schedule", "def Part(progress): return 0.5 - progress", "from 0 up at progress 1.0, but gave -0.5"),
        ("callback", "class Part: pass", "make an SB3 BaseCallback, but gave a Part"),
        ("agent", "class Part: pass", "make a twenty48.Agent, but gave a Part"),
        ("agent", "class Part(twenty48.Agent):\n def preferences(s, b): return b[:, 0, 0]", r"\[3, 4\] for 3 boards, but gave .*\[3\]"),
        ("learner", "class Part: pass", "subclass of twenty48.Learner"),
        ("learner", LEARNER + " def save(s): pass", "should define advance"),
    ],
)  # fmt: skip
def test_a_part_that_breaks_its_contract_is_refused_before_anything_is_written(
    part, tmp_path, kind, code, fault
):
    part(code)
    with pytest.raises(InputError, match=fault) as error:
        plan(tmp_path / "out", *AS[kind], conf=tmp_path / "conf")
    assert "ideas.Part" in str(error.value) and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (" def advance(s): return {}", "should add to self.steps"),
        (" def advance(s): s.steps += 1", "dict of numbers, but gave None"),
        (" def advance(s): s.steps += 1; return {}", "should write a model, but wrote none"),
        (
            " checkpointed = ('seen',); seen = object()\n def advance(s): pass",
            "seen should hold .* but is a object",
        ),
    ],
)
def test_a_learner_that_breaks_its_contract_as_it_runs_fails_with_the_cause(part, tmp_path, body, fault):
    part(f"{LEARNER} def save(s): pass\n{body}")
    folder = train(tmp_path, "learner=part", status="failed", conf=tmp_path / "conf")
    assert re.search(fault, record.read_result(folder).error)


def test_positional_arguments_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="_args_ is not supported"):
        plan(tmp_path, "+terms.mine={_target_: ideas.term, _args_: [1]}", "+reward.mine=1")


@pytest.mark.usefixtures("blank_figures")
def test_a_stored_run_imports_nothing_unless_its_module_is_trusted(conf, write, tmp_path):
    folder = train(tmp_path, "+exp=runD", "network=mine", conf=conf)
    write("ideas.py", IDEAS + "\nimport os; open('imported', 'w').close()")
    stopped = shutil.copytree(folder, tmp_path / "stopped")
    interrupt(stopped)
    attempts = [
        lambda trusted: twenty48.load(folder, trusted=trusted),
        lambda trusted: plan(tmp_path, f"resume={stopped}", f"trusted={','.join(trusted)}"),
        lambda trusted: plan(
            tmp_path, "+exp=labels", f"labels.teacher.agent={folder}", f"trusted={','.join(trusted)}"
        ),
    ]
    for attempt in attempts:
        with pytest.raises(InputError, match=r"needs the module 'ideas'.*trusted="):
            attempt(["idea"])
    twenty48.results(folder).report(tmp_path / "report")
    assert "needs the module" in (tmp_path / "report/report.html").read_text(encoding="utf-8")
    assert not (tmp_path / "imported").exists()
    for attempt in attempts:
        attempt(["ideas", "torch.nn"])
    assert (tmp_path / "imported").exists()

    path = folder / record.MODEL_SPEC
    path.write_text(path.read_text().replace("torch.nn.GELU", "ideas.os.getcwd"))
    with pytest.raises(InputError, match="needs the module 'posix'"):
        twenty48.load(folder, trusted="ideas")


def test_a_part_that_a_module_only_passes_on_is_trusted_by_the_config_that_names_it(conf, write, tmp_path):
    write("zoo.py", "from functools import partial\nimport ideas\nTiny = partial(ideas.Net, ideas.nn.ReLU())")
    write("conf/network/tiny.yaml", "_target_: zoo.Tiny")
    assert record.read_result(train(tmp_path, "network=tiny", conf=conf)).score_mean


def test_an_agent_by_its_class_or_its_file(write, tmp_path):
    write("ideas.py", f"{HEAD}class Fixed(twenty48.Agent):\n def __init__(s, move=0): s.move = move\n"
          " def preferences(s, b): return np.eye(4)[[s.move] * len(b)]")  # fmt: skip
    write("conf/agent/right.yaml", "\ufeff_target_: ideas.Fixed\nmove: 3")
    board = np.diag([0, 1, 0, 0])
    assert twenty48.load("ideas.Fixed", move=2).decide(board)["LEFT"] == 1
    teacher = plan(
        tmp_path, "+exp=labels", "labels.teacher.agent=right", conf=tmp_path / "conf"
    ).config.labels.teacher
    assert teacher.load(STANDARD).decide(board)["RIGHT"] == 1
