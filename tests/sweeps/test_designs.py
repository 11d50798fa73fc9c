"""Designs, planned seeds and tuning, on a learner whose result is a known function of its settings."""

import csv
import shlex

import pytest
import yaml

import twenty48
from tests.commands import plan
from tests.sweeps.test_composing import configs
from twenty48.commands.train import train
from twenty48.core.errors import InputError
from twenty48.reports.results import Results
from twenty48.sweeps import sweep
from twenty48.sweeps.adapter.launcher import Launcher

TOY = """
import numpy as np, twenty48
from twenty48.evaluation.loading import save_model

class Run(twenty48.RunConfig):
    x: float
    y: float

class Toy(twenty48.Learner):
    config_class, uses_torch = Run, False
    def advance(self):
        self.steps, x, y = 1, self.config.x, self.config.y
        if x > 9:
            raise twenty48.Diverged("too far")
        noise = np.random.default_rng([self.config.seed, int(1000 * x), int(y)]).normal()
        return {"play/score": 100 - (x - 3) ** 2 + y + noise}
    def save(self):
        save_model(self.folder, "toy.load", twenty48.Settings(), {"a": np.zeros(1)})

def load(spec, arrays):
    return twenty48.load("random")
"""
WORDS = ["-m", "+exp=toy", "tracker=none", "metric=play/score", "-cd", "conf"]


@pytest.fixture
def run(write, monkeypatch):
    """Sweeps in this process, and without their reports' files. It gives the results."""
    write("toy.py", TOY)
    write("conf/learner/toy.yaml", "learner: {_target_: toy.Toy}\nsteps: 1\nx: 0.0\ny: 0.0\neval: {games: 2}")
    write("conf/exp/toy.yaml", "defaults: [override /learner: toy]")
    monkeypatch.setattr(Launcher, "launch", lambda self, jobs: sweep._run_here(jobs))
    monkeypatch.setattr(Results, "report", lambda *_: None)

    def run(*words, code=0):
        outcome = train([*WORDS, *words])
        assert outcome.exit_code == code
        return outcome.studies and Results.of_studies(outcome.studies, ())

    return run


def test_one_at_a_time_begins_with_the_first_values():
    found = configs(
        "+exp=runD", "design=one_at_a_time", "ppo.gamma=0.99,0.9", "ppo.n_epochs=4,2,1", "seed=0,1"
    )
    assert [(each.ppo.gamma, each.ppo.n_epochs) for each in found[::2]] == [
        (0.99, 4),
        (0.9, 4),
        (0.99, 2),
        (0.99, 1),
    ]
    assert [each.seed for each in found] == [0, 1] * 4


def test_zip_pairs_values_and_groups_and_a_study_can_ask_for_it(write):
    write(
        "conf/study/pairs.yaml",
        "design: zip\nhydra: {sweeper: {params: {+exp: [runD, runE], ppo.n_envs: [8, 64]}}}",
    )
    found = configs("+study=pairs", "seed=0,1,2", "-cd", "conf")
    assert [(each.exp, each.ppo.n_envs) for each in found] == [("runD", 8)] * 3 + [("runE", 64)] * 3


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("design=zip x=1,2 y=1,2,3", "as many values for each key, not 2 for x and 3 for y"),
        ("design=latin", "choose grid, one_at_a_time"),
        ("x=1,2 baseline=tyo", 'baseline tyo names no arm of this sweep: .*"toy x=1", "toy x=2"'),
        ("x=1,2 y=1,2 baseline=x=1", "fits several arms"),
        ("x=1,2 max_seeds=9", "at least two arms and two seeds"),
        ("x=1,2 seed=0,1,2 max_seeds=2", "fewer than the 3 seeds"),
        ("x=1,2 margin=10", "margin=10"),
        ("x=1,2 margin=0.1,0.2", "cannot be swept"),
        ("x=1,2 metric=steps_to:soon", "give the score to reach"),
        ("design=tune", "needs values to search"),
        ("design=tune z=interval(0,1)", "unknown key z"),
        ("design=tune x=tag(log,interval(0,1))", "start above 0"),
        ("design=tune steps=interval(1,10)", r"steps=int\(interval\(1,10\)\)"),
        ("design=tune x=interval(0,1) metric=train/loss", "tuning.goal"),
    ],
)
def test_a_design_that_cannot_work_is_refused_before_training(run, tmp_path, words, fault):
    with pytest.raises(InputError, match=fault):
        run(*words.split())
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize("words", ["+study=sizes study.baseline=rnuD", "+exp=runD,runE metric=scor"])
def test_a_slip_in_the_question_is_refused(words):
    with pytest.raises(InputError, match=r"rnuD names no arm|metric=scor"):
        train(["-m", *words.split()])


PLANNED = ["y=0,50,0.5,2", "seed=0,1,2", "max_seeds=12", "margin=5%"]


def test_planned_seeds_go_only_to_open_comparisons_and_the_plan_survives(run, tmp_path, capsys):
    found = run(*PLANNED)
    assert "This sweep has 12 to 48 runs" in capsys.readouterr().out
    table, seeds = found.compare().set_index("arm"), found.runs.groupby("y").size()
    assert table.loc["toy y=50", ["verdict", "seeds"]].tolist() == ["higher", 3]
    assert table.loc["toy y=0.5", "verdict"] == "equivalent" and 5 <= seeds[0.5] < 12
    assert seeds[0] == seeds.max() and seeds[50] == 3

    again = run(*PLANNED)
    assert (
        again.runs["id"].tolist() == found.runs["id"].tolist() and ": finished" not in capsys.readouterr().out
    )
    assert twenty48.results("outputs").compare().equals(found.compare())
    for change in ("max_seeds=20", "seed=1,0,2", "seed=5,6,7"):
        with pytest.raises(InputError, match=r"planned with seed=0,1,2, max_seeds=12.*range\(12,15\)"):
            run(*PLANNED, change)


def test_a_slip_in_a_plans_metric_costs_nothing(run):
    words = ["y=0,50", "seed=0,1,2", "max_seeds=6"]
    with pytest.raises(InputError, match="metric=play/scor is no number"):
        run(*words, "metric=play/scor")
    assert len(twenty48.results("outputs").runs) == 6
    assert run(*words).compare()["verdict"].tolist() == ["higher"]


def test_zipped_values_are_no_grid_even_if_they_repeat(run):
    found = run("design=zip", "x=1,1,3,3", "y=0,20,0,20", "seed=0,1")
    assert "Against toy x=1 y=0" in repr(found) and "effects" not in repr(found)


def test_a_stopped_plan_goes_on_to_the_same_runs(run, monkeypatch):
    whole, launch, calls = run(*PLANNED, "output_dir=whole"), Launcher.launch, iter(range(99))

    def stopping(self, jobs):
        if next(calls) == 1:
            launch(self, jobs[:1])
            return sweep.interrupt.requested.set()
        return launch(self, jobs)

    monkeypatch.setattr(Launcher, "launch", stopping)
    run(*PLANNED, code=130)
    columns = ["arm", "difference", "low", "verdict", "seeds"]
    assert run(*PLANNED).compare()[columns].equals(whole.compare()[columns])


def test_a_planned_grid_goes_on_until_its_main_effects_are_decided(run):
    found = run("x=3,3.01", "y=0,30", "seed=0,1", "max_seeds=20", "margin=0.02")
    assert found.effects()["verdict"].tolist()[:2] == ["equivalent", "higher"]
    assert 2 < found.runs.groupby("arm").size().min() == found.runs.groupby("arm").size().max() < 20


def test_a_single_run_leaves_a_sweeps_question_and_an_edit_replaces_its_runs(run, write):
    run("y=0,50", "seed=0,1", "baseline=y=50")
    write("toy.py", TOY.replace("100 -", "200 -"))
    run("y=0,50", "seed=0,1", "baseline=y=50")
    assert train([*WORDS[1:], "y=50"]).exit_code == 0
    found = twenty48.results("outputs")
    assert found.compare()[["arm", "baseline"]].to_numpy().tolist() == [["toy y=0", "toy y=50"]]
    assert found.runs["train_score"].min() > 150


def test_a_search_reports_only_its_winner_on_fresh_seeds_and_games(run, tmp_path, capsys):
    words = ["design=tune", "trials=12", "x=interval(0,12)", "y=0,5", "seed=0,1"]
    found = run(*words)
    (folder,) = tmp_path.glob("outputs/tune_toy_*")
    trials = list(csv.DictReader((folder / "trials.csv").read_text().splitlines()))
    best = max(trials, key=lambda trial: float(trial["play/score"] or 0))
    assert len(trials) == 12 and any(not trial["play/score"] for trial in trials)
    assert abs(float(best["x"]) - 3) < 1.5 and best["y"] == "5"

    assert sorted(found.runs["seed"]) == sorted([2, 3, 4, 5, 6] * 2)
    assert {run.info.eval.first_seed for run in found.comparison().runs} == {1_000_002}
    assert found.compare()[["arm", "verdict"]].to_numpy().tolist() == [[f"toy x={best['x']} y=5", "higher"]]
    assert twenty48.results(folder).compare().equals(found.compare()) and "won a search of 12 trials" in repr(
        found
    )

    text = (folder / "exp/toy_tuned.yaml").read_text()
    assert yaml.safe_load(text) == {"defaults": ["toy", "_self_"], "x": float(best["x"]), "y": 5}
    (tmp_path / "conf/exp/toy_tuned.yaml").write_text(text)
    assert plan(tmp_path, "+exp=toy_tuned", conf="conf").config.x == float(best["x"])

    capsys.readouterr()
    assert run(*words).runs["id"].tolist() == found.runs["id"].tolist()
    assert ": finished" not in capsys.readouterr().out
    assert twenty48.results("outputs").compare().equals(found.compare())

    run(*words, "trials=13")
    (longer,) = {*tmp_path.glob("outputs/tune_toy_*")} - {folder}
    assert (longer / "trials.csv").read_text().startswith((folder / "trials.csv").read_text())


def test_a_search_in_which_every_trial_fails_says_why(run, capsys):
    run("design=tune", "trials=2", "x=interval(10,12)", code=1)
    assert "too far" in capsys.readouterr().err


@pytest.mark.parametrize("planned", [[], ["max_seeds=2"]])
def test_the_advice_of_an_inconclusive_verdict_can_be_followed(run, planned):
    words = ["y=0,4", "seed=0,1", *planned]
    advice = shlex.split(repr(run(*words)).partition("on fresh seeds, with: ")[2].splitlines()[0])
    assert len(advice) == 1 + len(planned)
    followed = run(words[0], *advice)
    assert followed.compare()["verdict"].tolist() == ["higher"] and followed.runs["seed"].min() == 2
