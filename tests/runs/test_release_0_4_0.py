"""An output folder that release 0.4.0 saved. Never regenerate it. Each run.json has the run's command."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

import twenty48
from tests.commands import edit, job, train
from twenty48.storage import record

SAVED = Path(__file__).parent / "stored/0.4.0"
MODELS = sorted(path.parent for path in SAVED.glob(f"runs/*/{record.MODEL}"))


@pytest.fixture
def runs(tmp_path):
    """A copy, with SOAP's large checkpoints unpacked."""
    runs = shutil.copytree(SAVED, tmp_path / "outputs") / "runs"
    for path in runs.glob("*/*.xz"):
        path.with_suffix("").write_bytes(lzma.decompress(path.read_bytes()))
    return runs


@pytest.mark.parametrize("folder", MODELS, ids=lambda path: path.name)
def test_its_models_play_alike(folder):
    expected = json.loads((folder / "preferences.json").read_text())
    found = twenty48.load(folder).preferences(np.array(expected["boards"], np.uint8))
    np.testing.assert_allclose(found, expected["preferences"], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["runD-seed0", "best", "teacher-seed0-5160", "labels", "student"])
def test_its_finished_runs_can_be_extended(runs, name):
    (folder,) = runs.glob(f"{name}*")
    steps = record.read_result(folder).steps
    longer = train(runs.parent, f"resume={folder}", f"steps={2 * steps}")
    assert record.read_info(longer).starts[-1].from_step == steps
    assert record.read_result(longer).steps >= 2 * steps


def test_its_interrupted_run_ends_as_it_would_have(runs):
    (folder,) = runs.glob("runD-seed1*")
    assert train(runs.parent, f"resume={folder}") == folder
    assert record.read_info(folder).starts[-1].from_step == 128
    assert record.read_metrics(folder)[-2]["train/value_loss"] == pytest.approx(0.260418, rel=1e-3)


def test_its_timed_student_keeps_its_seconds(runs):
    (folder,) = runs.glob("student*")
    edit(folder / record.CONFIG, " seconds: null", " seconds: 0.01")
    edit(folder / record.RUN, 'optimiser.seconds": null', 'optimiser.seconds": 0.01')
    assert record.read_config(folder)["seconds"] == record.read_info(folder).settings["seconds"] == 0.01
    before = record.read_result(folder)
    longer = record.read_result(train(runs.parent, f"resume={folder}", f"seconds={before.cpu_seconds + 0.1}"))
    assert longer.steps > before.steps and longer.cpu_seconds > before.cpu_seconds


def test_its_records_get_what_they_lacked():
    (folder,) = SAVED.glob("runs/runD-seed0*")
    settings = record.read_info(folder).settings
    assert (settings["form"], settings["network._target_"]) == ("narrow", "ConvNetwork")
    network = twenty48.load(folder).network
    assert record.read_result(folder).parameters == sum(each.numel() for each in network.parameters())


def test_it_reports(runs, tmp_path):
    names = twenty48.results(runs.parent).runs["exp"].tolist()
    assert sorted(names) == ["best", "runD", "runD", "student", *["teacher"] * 7]
    planned = twenty48.results(runs.parent / "planned")
    assert len(planned.runs) == 6
    planned.report(tmp_path / "report")
    assert "inconclusive" in (tmp_path / "report/report.md").read_text(encoding="utf-8")


TEACHER = "+exp=teacher teacher.baseline_rate=0 teacher.tuples=['01'] teacher.stages=[] steps=8 eval.games=2"
PPO = "ppo.n_envs=4 ppo.n_steps=16 ppo.batch_size=32 eval.games=2"
CONV = "network.channels=2 network.features=4 network.actor=[4] network.critic=[4]"
SMOKE_THEN = "form=narrow network.actor_gain=1 network.critic_gain=1 ppo.n_epochs=4"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("runD-seed0", f"+exp=runD {SMOKE_THEN} {PPO} {CONV} steps=256"),
        ("best", f"+exp=best {PPO} network.hidden=[2] network.levels=false steps=64"),
        ("teacher-seed1-4487", f"{TEACHER} seed=1"),
        (
            "labels",
            "+exp=labels labels.teacher.agent=TEACHER steps=200 labels.keep=0.03 labels.games_per_shard=32",
        ),
        (
            "student",
            "+exp=student distill.teacher.agent=TEACHER distill.data.main.source=LABELS network.hidden=[2] "
            "steps=48 distill.batch_size=16 eval.games=2 distill.checks.own_games=2",
        ),
    ],
)
def test_its_runs_can_be_accepted(runs, name, words):
    (folder,), (teacher,), (labels,) = (runs.glob(f"{each}*") for each in (name, "teacher-*-5160", "labels"))
    words = words.replace("TEACHER", str(teacher)).replace("LABELS", str(labels)).split()
    before = record.read_result(folder)
    assert job(runs.parent, *words).folder != folder
    assert job(runs.parent, *words, "accept_old_code=true").folder == folder
    assert train(runs.parent, *words, "accept_old_code=true") == folder == job(runs.parent, *words).folder
    after = record.read_result(folder)
    assert (after.weights, after.score_mean) == (before.weights, before.score_mean)
