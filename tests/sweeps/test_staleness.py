"""Changes that must train a run again, and those that must not."""

import shutil

import numpy as np
import pytest

import twenty48
from tests.commands import job, note, plan, train
from twenty48.core.answers import agree, ask, fixed_boards
from twenty48.core.errors import InputError
from twenty48.reports.folders import read_runs
from twenty48.runs.folder import RunFolder
from twenty48.runs.runner import run
from twenty48.storage import record
from twenty48.sweeps.trainer import Trainer

IDEAS = """
import os, numpy as np, torch, twenty48
from torch import nn

def knob():
    return float(os.environ["KNOB"])

def term(transition):
    return knob() * (transition.boards[:, 0, 0] >= 12)

def ending(transition):
    return knob() * transition.over

def noisy(transition):
    return np.random.default_rng().random(len(transition.over))

def schedule(progress):
    return 1 if progress < knob() / 3 else 0.5

def optimiser(groups, lr):
    return torch.optim.SGD(groups, lr, momentum=knob() / 3)

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(16, 8), nn.Linear(8, 5)
        nn.init.zeros_(self.last.weight)
    def forward(self, boards):
        outputs = self.last(torch.relu(self.first(knob() * boards.flatten(1).float())))
        return outputs[:, :4], outputs[:, 4]

class Agent(twenty48.Agent):
    def preferences(self, boards):
        return boards[:, int(knob())].astype(float)
"""
PPO = ["+exp=runD", "steps=1", "eval.games=2"]
TERM = [*PPO, "+terms.mine._target_=ideas.term", "+reward.mine=1"]
NET = [*PPO, "network=mine"]
TEACHER = ["+exp=teacher", "steps=20", "eval.games=2", "eval.times=1"]


@pytest.fixture(autouse=True)
def conf(write, tmp_path, monkeypatch):
    monkeypatch.setenv("KNOB", "1")
    write("ideas.py", IDEAS)
    for group, target in {"network": "Net", "schedule": "schedule", "optimiser": "optimiser"}.items():
        write(f"conf/{group}/mine.yaml", f"_target_: ideas.{target}")
    return tmp_path / "conf"


@pytest.mark.parametrize(
    "words",
    [
        TERM,
        [*PPO, "+terms.mine._target_=ideas.ending", "+reward.mine=1"],
        NET,
        [*PPO, "schedule=mine"],
        [*PPO, "optimiser=mine"],
        ["+exp=labels", "labels.teacher.agent=ideas.Agent"],
    ],
)
def test_a_part_that_reads_the_environment_is_another_part_when_that_changes(
    conf, tmp_path, monkeypatch, words
):
    before = job(tmp_path, *words, conf=conf)
    assert job(tmp_path, *words, conf=conf).folder == before.folder
    monkeypatch.setenv("KNOB", "2")
    after = job(tmp_path, *words, conf=conf)
    assert before.snapshot.answered_otherwise(after.snapshot) and after.folder != before.folder


def test_runs_whose_part_answers_differently_are_neither_reused_nor_accepted_nor_pooled(
    tmp_path, monkeypatch
):
    first = train(tmp_path, *TERM)
    queued = job(tmp_path, *TERM, "seed=1")
    monkeypatch.setenv("KNOB", "2")
    expected = f"Not reusing runs/{first.name}: ideas.term answers differently now."
    assert note(tmp_path, *TERM, "accept_old_code=true") == expected
    run(queued, threads=1)
    assert "ideas.term answers differently than when this sweep began" in queued.result().error
    second = train(tmp_path, *TERM, "seed=2")
    assert twenty48.results(first, second).runs["arm"].nunique() == 2
    monkeypatch.setenv("KNOB", "1.000001")  # as another CPU might round
    assert job(tmp_path, *TERM).folder == first


def test_a_part_that_never_answers_alike_is_known_by_its_source(tmp_path):
    words = [*PPO, "+terms.mine._target_=ideas.noisy", "+reward.mine=1"]
    assert train(tmp_path, *words) == job(tmp_path, *words).folder


def test_a_model_whose_network_was_edited_is_refused_and_its_source_is_kept(conf, write, tmp_path):
    folder = train(tmp_path, *NET, conf=conf)
    (kept,) = folder.glob("source/*/ideas.py")
    assert kept.read_text() == IDEAS
    write("ideas.py", IDEAS.replace("torch.relu", "torch.tanh"))
    with pytest.raises(InputError, match=r"no longer plays as it did.* is in .*source$"):
        twenty48.load(folder, trusted="ideas")
    write("ideas.py", IDEAS + "\ndef another_idea(): pass")
    assert twenty48.load(folder, trusted="ideas").act(fixed_boards()).shape == (64,)


def test_after_an_edit_the_user_can_accept_a_run_which_then_pools_with_new_seeds(write, tmp_path):
    folder = train(tmp_path, *TERM)
    weights, earlier_code = (folder / record.MODEL).stat().st_mtime_ns, record.read_info(folder).code
    train(tmp_path, *TERM, "ppo.gamma=0.9")  # a newer run of the same name
    write("ideas.py", IDEAS + "\ndef another_idea(): pass")
    assert note(tmp_path, *TERM).endswith("in ideas. To keep the run all the same, add accept_old_code=true.")
    assert "accept_old_code" not in note(tmp_path, *TERM, "ppo.gamma=0.5", "accept_old_code=true")
    begun = job(tmp_path, *TERM)  # and stopped, at the sight of that line
    begun.folder.mkdir()
    RunFolder(begun).begin("cpu", 1)
    assert train(tmp_path, *TERM, "accept_old_code=true") == folder == train(tmp_path, *TERM)
    assert (folder / record.MODEL).stat().st_mtime_ns == weights
    assert [each.earlier_code for each in record.read_info(folder).accepted] == [earlier_code]
    found = twenty48.results(folder, train(tmp_path, *TERM, "seed=1"))
    assert found.runs["arm"].nunique() == 1


def test_runs_that_only_use_different_parts_have_the_same_code(conf, tmp_path):
    folders = [train(tmp_path, *PPO), train(tmp_path, *NET, "+reward.edge=1", conf=conf)]
    assert len({record.read_info(folder).code for folder in folders}) == 2
    assert len({each.settings["code"] for each in read_runs(folders)[0]}) == 1


def test_a_study_that_was_copied_with_its_links_followed_is_reused(tmp_path):
    words = [*TEACHER, "+study.name=mine"]
    folder = train(tmp_path / "first", *words)
    copy = shutil.copytree(folder, tmp_path / "second/mine" / folder.name)
    (copy.parent / "study.json").touch()
    assert train(tmp_path / "second", *words) == copy and len(record.read_info(copy).starts) == 1


def test_a_key_that_training_does_not_read_reuses_the_weights_and_changes_the_play(outputs):
    words = ["+exp=teacher_endgames", "steps=20", "eval.games=2", "eval.times=1"]
    requests = [plan(outputs, *words, f"teacher.endgames.least_chance={value}") for value in (0.25, 0.5)]
    Trainer("test").train(requests)
    first, second = (request.job.folder for request in requests)
    assert [twenty48.load(folder).least_chance for folder in (first, second)] == [0.25, 0.5]
    assert [record.read_info(folder).starts[-1].from_step for folder in (first, second)] == [0, 20]
    assert (first / record.MODEL).read_bytes() == (second / record.MODEL).read_bytes()


def test_a_students_checks_do_not_train_it_again(outputs):
    words = ["+exp=student", "network=afterstate_tiny"]
    folder = train(outputs, *words)
    assert job(outputs, *words, "distill.checks.games=3").folder == folder
    uncalibrated = train(outputs, *words, "distill.checks.calibrate=false")
    assert record.read_info(uncalibrated).starts[-1].from_step == record.read_result(folder).steps
    assert (
        twenty48.load(uncalibrated).student.spec.calibration.temperature
        == 1
        != twenty48.load(folder).student.spec.calibration.temperature
    )


def test_stored_files_hold_no_path_into_the_package(tmp_path):
    folder = train(tmp_path, *PPO)
    for name in (record.CONFIG, record.MODEL_SPEC):
        assert "twenty48." not in (folder / name).read_text()
    assert record.read_info(folder).settings["network._target_"] == "ConvNetwork"


def test_asking_leaves_the_global_generators_as_they_were():
    import torch

    def draw():
        return [np.random.random(), torch.rand(1).item()]  # noqa: NPY002

    np.random.seed(5), torch.manual_seed(5)  # noqa: NPY002
    expected = draw()
    np.random.seed(5), torch.manual_seed(5)  # noqa: NPY002
    first = ask(draw)
    assert draw() == expected and agree(first, ask(draw))
