import subprocess
import sys

import pytest

from tests.commands import command, job, plan
from twenty48.core.errors import InputError


@pytest.mark.parametrize("typed", ["3M", "3m", "3e6", "3_000_000", "3000000", "3000k", "0.003G"])
def test_steps_as_people_type_them(tmp_path, typed):
    assert job(tmp_path, "+exp=runD", f"steps={typed}").settings["steps"] == 3_000_000


@pytest.mark.parametrize(
    ("override", "fault"),
    [
        ("stpes=5", "unknown key stpes"),
        ("+stpes=5", "unknown key stpes"),
        ("ppo.gama=0.5", "unknown key ppo.gama"),
        ("steps=-5", "steps=-5"),
        ("steps=1.5", "steps=1.5"),
        ("steps=3,000,000", "has commas"),
        ("seed=-1", "seed=-1"),
        ("seed=true", "seed=True"),
        ("ppo.learning_rate=nan", "ppo.learning_rate=nan"),
        ("ppo.learning_rate=inf", "finite"),
        ("eval.games=1G", "eval.games=1G"),
        ("threads=0", "threads=0"),
        ("device=cuda:99", "device=cuda:99"),
        ("device=gpu", "device=gpu"),
        ("budget=huge", "choose from full, quick, smoke"),
        ("steps", "cannot read steps"),
        ("resume=nowhere", "not a run folder"),
        ("output_dir=", "output_dir=: should be a path"),
        ("optimiser=lion", "no config optimiser/lion"),
        ("schedule.end=0.5", "unknown key schedule.end"),
    ],
)
def test_bad_settings_are_named_before_anything_is_written(tmp_path, override, fault):
    with pytest.raises(InputError, match=fault) as error:
        plan(tmp_path / "out", "+exp=runD", override)
    assert len(str(error.value)) < 200 and not (tmp_path / "out").exists()


def test_a_missing_teacher_is_named(tmp_path):
    with pytest.raises(InputError, match="no agent at gone"):
        plan(tmp_path, "+exp=student", "distill.teacher.agent=gone")


def test_a_mistake_in_the_last_job_stops_a_sweep_before_the_first(tmp_path):
    output = command("train", "-m", "+exp=runD", "budget=smoke", "ppo.gamma=0.9,7", code=2, cwd=tmp_path)
    assert output.startswith("error: ppo.gamma=7") and "Traceback" not in output
    assert not list(tmp_path.iterdir())


def test_jobs_that_are_one_run_are_refused(tmp_path):
    assert "give the same run" in command("train", "-m", "+exp=teacher", "threads=1,2", code=2, cwd=tmp_path)


@pytest.mark.parametrize("module", ["train", "evaluate", "report", "play"])
def test_help_loads_nothing_heavy(module, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", f"twenty48.{module}", "--help"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported and not imported & {"torch", "wandb", "numba", "scipy", "matplotlib"}
    assert "== Config ==" in done.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("overrides", "fault"),
    [
        (["+exp=student", "distill.data.main.source=expectimax"], "not a dataset"),
        (["+exp=student", "start_from=random"], "no weights"),
        (["+exp=labels", "labels.teacher.agent=greedy", "labels.teacher.depth=2"], "takes no option depth"),
        (["+exp=runD", "budgets.smoke.steps=-5"], "budgets.smoke.steps=-5"),
        (["+exp=labels", "labels.keep=1e-12"], "labels.keep=1e-12: should be greater"),
        (
            [
                "+exp=student",
                "distill.data.main.source.make=['+exp=teacher']",
                "~distill.data.main.source.set",
            ],
            "makes no dataset",
        ),
    ],
)
def test_inputs_of_the_wrong_kind_are_refused_before_any_training(tmp_path, overrides, fault):
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, *overrides)
