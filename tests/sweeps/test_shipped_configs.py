from collections import defaultdict

import pytest

from tests.commands import plan, shipped_composer, train
from twenty48.storage import record
from twenty48.sweeps.designs import read_designs
from twenty48.sweeps.plan import Planner

options = shipped_composer().options
# Arms and studies that would solve 3x3, which is for `make soak`.
UNSOLVED = {name: ["judge=null"] for name in ("best_3x3", "games")}
UNSOLVED |= {name: ["game=2x3"] for name in ("student_perfect", "dagger_perfect", "near_perfect")}


def train_briefly(outputs, *words):
    config = plan(outputs, *words).config
    if config.learner.factory.product == "model":
        words += ("eval.games=2", "eval.times=1")
    if hasattr(config, "distill"):
        words += ("steps=1024", *(f"distill.checks.{key}=1" for key in ("times", "games", "own_games")))
    return train(outputs, *words)


@pytest.mark.parametrize("exp", options("exp"))
def test_every_arm_runs_at_the_smoke_budget(outputs, exp):
    words = [f"+exp={exp}", *UNSOLVED.get(exp, [])]
    folder = train_briefly(outputs, *words)
    result, info = record.read_result(folder), record.read_info(folder)
    # Arms that are alike at this budget share one run, under the first one's name.
    assert plan(outputs, *words).config.exp == exp
    assert result.budget == "smoke" and result.steps >= info.settings["steps"]
    assert record.read_metrics(folder)[-1]["global_step"] == result.steps
    if not any((folder / name).exists() for name in (record.DATASET, record.TABLE)):
        assert record.read_games(folder)["score"].mean() == result.score_mean > 0


@pytest.mark.parametrize("study", options("study"))
def test_every_study_names_shipped_arms_its_baseline_and_three_runs_of_each_arm_or_level(study, tmp_path):
    composer = shipped_composer()
    ((jobs, is_sweep, _),) = read_designs(
        composer, [f"+study={study}", f"output_dir={tmp_path}", *UNSOLVED.get(study, [])], multirun=False
    )
    seeds = defaultdict(set)
    for request in Planner(composer).plan(jobs):
        for level in [request.config.exp, *(f"{key}={value}" for key, value in request.factors.items())]:
            seeds[level].add(request)
    assert is_sweep and request.config.study.name == study and request.config.study.baseline in [*seeds, None]
    assert min(map(len, seeds.values())) >= 3


@pytest.mark.parametrize(
    "words", [["+exp=runD", "network=transformer_tiny"], ["+exp=student", "network=conv"]]
)
def test_every_network_serves_every_learner(outputs, words):
    assert record.read_result(train_briefly(outputs, *words)).score_mean > 0


@pytest.mark.parametrize("exp", ["runD", "student"])
def test_optimisers_and_schedules_serve_every_learner(outputs, exp):
    folder = train_briefly(outputs, f"+exp={exp}", "optimiser=soap", "schedule=linear", "schedule.end=0.5")
    assert record.read_info(folder).settings["optimiser._target_"] == "soap"
    assert record.read_info(folder).settings["schedule._target_"] == "linear"
