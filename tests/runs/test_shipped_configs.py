import pytest
from hydra.types import RunMode

from tests.commands import train
from twenty48 import record
from twenty48.config.composer import CONF, Composer
from twenty48.sweeps.command import expand_sweep
from twenty48.sweeps.plan import Planner


def options(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


@pytest.mark.parametrize("exp", options("exp"))
def test_every_arm_runs_at_the_smoke_budget(outputs, exp):
    folder = train(outputs, f"+exp={exp}")
    result, info = record.read_result(folder), record.read_info(folder)
    assert (result.exp, result.budget) == (exp, "smoke") and result.steps >= info.settings["steps"]
    assert record.read_metrics(folder)[-1]["global_step"] == result.steps
    if info.settings["learner"] != "labels":
        assert record.read_games(folder)["score"].mean() == result.score_mean > 0


@pytest.mark.parametrize("study", options("study"))
def test_every_study_names_shipped_arms_three_seeds_and_its_baseline(study, tmp_path):
    composer = Composer("train")
    jobs = expand_sweep(
        composer, composer.compose([f"+study={study}", f"output_dir={tmp_path}"], RunMode.MULTIRUN)
    )
    arms = {word.removeprefix("+exp=") for job in jobs for word in job if word.startswith("+exp=")}
    config = Planner(composer, "test").plan(jobs[-1:])[0].job.config
    assert config.study.name == study and config.study.baseline in arms and arms <= {*options("exp")}
    assert len({word for job in jobs for word in job if word.startswith("seed=")}) >= 3
