"""Designs, planned seeds and tuning, on a learner whose result is a known function of its settings."""

import csv
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

import twenty48
from tests.commands import plan
from tests.sweeps.test_composing import configs
from twenty48.commands.train import train
from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.reports.results import Results
from twenty48.storage.study import read_study
from twenty48.sweeps.adapter.launcher import Launcher
from twenty48.sweeps.supervisor import record_failure
from twenty48.sweeps.trainer import run_here

TOY = """
from pathlib import Path
import numpy as np, twenty48
from twenty48.evaluation.loading import save_model
from twenty48.learners.settings import ModelSource

class Run(twenty48.RunConfig):
    x: float
    y: float
    teacher: ModelSource | None = None
    idle: int = 0
    def unused(self):
        return ("idle",)

class Toy(twenty48.Learner):
    config_class, uses_torch = Run, False
    def advance(self):
        self.steps, x, y = self.config.steps, self.config.x, self.config.y
        if x > 9:
            raise twenty48.Diverged("too far")
        noise = np.random.default_rng([self.config.seed, int(1000 * x), int(y)]).normal()
        return {"play/score": 100 - (x - 3) ** 2 + y + noise}
    def save(self):
        weights = np.array([self.config.seed, self.config.x, self.config.y, hash_of(self.config.teacher)])
        save_model(self.folder, "toy.load", twenty48.Settings(), {"a": weights})

def hash_of(teacher):
    return sum((Path(teacher) / "model.safetensors").read_bytes()) if teacher else 0

def load(spec, arrays):
    return twenty48.load("random")
"""
WORDS = ["-m", "tracker=none", "metric=play/score", "-cd", "conf"]


@pytest.fixture
def run(write, monkeypatch):
    """Sweeps in this process, and without their reports' files. It gives the results."""
    write("toy.py", TOY)
    write("conf/learner/toy.yaml", "learner: {_target_: toy.Toy}\nsteps: 1\nx: 0.0\ny: 0.0\neval: {games: 2}")
    write("conf/exp/toy.yaml", "defaults: [override /learner: toy]")
    write("conf/exp/taught.yaml", "defaults: [toy]\nteacher: {make: [+exp=toy], set: {y: 1}}")
    monkeypatch.setattr(Launcher, "launch", lambda self, jobs: run_here(jobs))
    monkeypatch.setattr(Results, "report", lambda *_: None)

    def run(*words, code=0):
        arm = [] if any(word.startswith("+exp=") for word in words) else ["+exp=toy"]
        outcome = train([*WORDS, *arm, *words])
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
        ("x=1,2 baseline=tyo", 'baseline=tyo names no arm: .*"toy x=1", "toy x=2"'),
        ("x=1,2 y=1,2 baseline=x=1", "fits several arms"),
        ("x=1,2 max_seeds=9", "at least two arms of one game, and two seeds"),
        ("x=1,2 seed=0,1,2 max_seeds=2", "fewer than the 3 seeds"),
        ("x=1,2 margin=10", "margin=10"),
        ("x=1,2 margin=0.1,0.2", "cannot be swept"),
        ("x=1,2 metric=steps_to:soon", "give the score to reach"),
        ("x=1,2 +idle=1", "idle has no effect with the other settings of this run"),
        ("design=tune +idle=1,2", "idle has no effect"),
        ("x=1,2 trials=5", "trials has no effect without design=tune"),
        ("budget=quick budgets.full.steps=5", "no effect at budget=quick"),
        ("design=tune", "needs values to search"),
        ("design=tune x=1,2 game=2x2,4x4", "cannot search games: scores on 2x2"),
        ("design=tune x=1,2 baseline=eval.game.four_chance=1", "cannot search games"),
        ("x=1,2 game=2x2,4x3 metric=perfect_share", "needs a judge on 4x3"),
        ("x=1,2 game=4x4,2x2 metric=tile_2048", "on 2x2, tile rates go from tile_8 to tile_32"),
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
    assert "Training 12 runs, and up to 48 if" in capsys.readouterr().out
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
            return interrupt.requested.set()
        return launch(self, jobs)

    monkeypatch.setattr(Launcher, "launch", stopping)
    with pytest.raises(interrupt.Interrupted):
        run(*PLANNED)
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
    assert train([*WORDS[1:], "+exp=toy", "y=50"]).exit_code == 0
    found = twenty48.results("outputs")
    assert found.compare()[["arm", "baseline"]].to_numpy().tolist() == [["toy y=0", "toy y=50"]]
    assert found.runs["train_score"].min() > 150
    assert found.runs["status"].tolist() == ["finished"] * 4 + ["replaced"] * 4


@pytest.mark.parametrize("edit", ["code", "config"])
def test_seeds_that_failed_before_an_edit_are_no_arm(run, write, edit):
    write("conf/exp/mine.yaml", "defaults: [toy]\nx: 10")
    run("+exp=toy,mine", "seed=0,1,2", code=1)
    if edit == "code":
        write("toy.py", TOY.replace("x > 9", "x > 99"))
    else:
        write("conf/exp/mine.yaml", "defaults: [toy]\nx: 8")
    run("+exp=toy,mine", "seed=0,1")
    found = twenty48.results("outputs")
    assert [arm.label for arm in found.comparison().arms] == ["mine", "toy"]
    assert "failed" not in repr(found) and len(found.runs) == len([*Path("outputs/runs").glob("*-seed*")])


def test_a_sweep_and_its_report_agree_on_arms_baseline_and_family(run, write):
    write("conf/exp/twin.yaml", "defaults: [toy]\nidle: 2")
    found = run("y=0,50,90", "+exp=toy,twin", "seed=0,1,2", "max_seeds=6", "baseline=y=50")
    (stored,) = read_study(Path("outputs/runs")).sweeps
    assert (len(stored.arms), stored.baseline, stored.analysis.factors) == (3, 1, ["exp", "y"])
    comparison = twenty48.results("outputs").comparison()
    assert (len(comparison.arms), comparison.baseline.label) == (3, "toy = twin y=50")
    assert stored.plan.family == len(comparison.effects) and repr(found) == repr(twenty48.results("outputs"))


def test_a_planned_study_can_be_tried_on_one_seed_before_or_after_its_plan(run, write):
    params = "hydra: {sweeper: {params: {y: [0, 50], seed: [0, 1, 2]}}}"
    write("conf/study/mine.yaml", f"study: {{name: mine, max_seeds: 6}}\n{params}")
    assert run("+study=mine", "seed=0").compare()["verdict"].tolist() == ["inconclusive"]
    planned = run("+study=mine").compare()
    run("+study=mine", "seed=0")
    assert planned["verdict"].tolist() == ["higher"] and twenty48.results("outputs/mine").compare().equals(
        planned
    )
    assert len(run("+study=mine", "seed=range(7)").runs) == 14  # more than its max_seeds
    assert train([f"resume={next(Path('outputs/mine').glob('toy-seed2*'))}", "trusted=toy"]).exit_code == 0


def test_an_extended_run_replaces_no_other(run):
    run("steps=1,2")
    (short,) = twenty48.results("outputs").runs.query("steps == 1")["folder"]
    assert train([f"resume={short}", "steps=2", "trusted=toy"]).exit_code == 0
    assert twenty48.results("outputs").runs["status"].tolist() == ["finished"] * 3


def teachers():
    return sorted(path.name.split("-")[1] for path in Path("outputs/runs").glob("toy-seed*"))


def test_a_recipe_takes_the_seed_and_equal_recipes_share_their_runs(run):
    found = run("+exp=taught", "y=0,50", "teacher.set.y=1", "seed=3,4")
    assert teachers() == ["seed3", "seed4"] and "those very inputs" not in repr(found)
    assert found.compare()[["arm", "seeds"]].to_numpy().tolist() == [["taught y=50", 2]]
    for folder in found.runs["folder"]:
        shutil.copytree(folder, Path("loose", Path(folder).name))
    assert twenty48.results("loose").runs["arm"].tolist() == ["taught y=0"] * 2 + ["taught y=50"] * 2


@pytest.mark.parametrize(
    "recipe", ["{make: [+exp=toy, 'seed=${seed}']}", "{make: [+exp=toy], set: {seed: '${seed}'}}"]
)
def test_a_recipe_may_say_that_it_takes_the_seed(run, write, recipe):
    write("conf/exp/mine.yaml", f"defaults: [toy]\nteacher: {recipe}")
    found = run("+exp=mine", "y=0,50", "seed=3,4")
    assert teachers() == ["seed3", "seed4"] and "those very inputs" not in repr(found)
    assert found.compare()[["arm", "seeds"]].to_numpy().tolist() == [["mine y=50", 2]]


def test_a_student_of_a_teacher_that_was_made_again_replaces_the_earlier_one(run, write):
    write("toy.py", TOY.replace("if teacher else 0", "if teacher else np.random.default_rng().random()"))
    run("+exp=taught", "seed=0,1")
    shutil.rmtree(next(Path("outputs/runs").glob("toy-seed1*")))
    latest = run("+exp=taught", "seed=0,1").runs["id"].tolist()
    students = twenty48.results("outputs").runs.query("exp == 'taught'")
    assert students["id"].tolist()[:2] == latest and students["status"].tolist()[2:] == ["replaced"]


def test_a_verdict_on_fixed_inputs_says_that_it_holds_only_for_those(run, write):
    shared = run("+exp=taught", "y=0,50", "+teacher.set.seed=7", "seed=0,1")
    assert teachers() == ["seed7"] and "those very inputs" not in repr(shared)
    assert "those very inputs" in repr(run("+exp=taught", "+teacher.set.seed=7,8", "seed=0,1"))
    folders = ",".join(map(str, Path("outputs/runs").glob("toy-seed*")))
    assert "those very inputs" in repr(run(f"+teacher={folders}", "seed=0,1"))
    for seed in (7, 8):  # the teacher varies with the seed, but its own teacher does not
        recipe = f"{{make: [+exp=taught], set: {{teacher.set.seed: {seed}}}}}"
        write(f"conf/exp/from{seed}.yaml", f"defaults: [toy]\nteacher: {recipe}")
    assert "those very inputs" in repr(run("+exp=from7,from8", "seed=0,1"))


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
    assert found.compare()[["arm", "verdict"]].to_numpy().tolist() == [
        [f"toy x={float(best['x']):g} y=5", "higher"]
    ]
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


def trials(key):
    (path,) = Path("outputs").glob("tune_*/trials.csv")
    return [row[key] for row in csv.DictReader(path.read_text().splitlines())]


@pytest.mark.parametrize(
    ("word", "values"),
    [
        ("x=interval(0,8)", {"1.0", "3.0", "5.0", "7.0"}),
        ("steps=tag(log,int(interval(1,256)))", {"2", "8", "32", "128"}),
        ("x=1,2,3", {"1", "2", "3"}),
    ],
)
def test_a_searchs_first_trials_cover_the_range(run, word, values):
    run("design=tune", "trials=4", "tuning.fresh_seeds=2", word)
    assert set(trials(word.partition("=")[0])) == values


def test_a_trial_that_never_reaches_the_score_loses(run, write, capsys):
    write("toy.py", TOY.replace('{"play/score"', '{"eval/score": 1000 * (90 + y), "play/score"'))
    write("conf/exp/short.yaml", "defaults: [toy]\nsteps: 4")
    write("conf/exp/long.yaml", "defaults: [toy]\nsteps: 100\ny: 50")
    words = ["+exp=short,long", "design=tune", "trials=2", "tuning.fresh_seeds=2", "tuning.at_once=1"]
    assert "+exp=long won" in repr(run(*words, "trials=4", "metric=steps_to:120000"))
    run(*words, "metric=steps_to:999000", code=1)
    assert "no trial gave steps_to:999000" in capsys.readouterr().err


def test_a_killed_trial_stops_the_search_and_the_same_command_goes_on(run, monkeypatch, capsys):
    words, launch = ["design=tune", "trials=4", "tuning.fresh_seeds=2", "x=interval(0,8)"], Launcher.launch

    def killing(self, jobs):
        launch(self, [job for job in jobs if job.values["x"] != 3])
        record_failure(next(job for job in jobs if job.values["x"] == 3), "the process was killed by SIGKILL")

    monkeypatch.setattr(Launcher, "launch", killing)
    assert not run(*words, code=1) and "run the same command again" in capsys.readouterr().err
    monkeypatch.setattr(Launcher, "launch", launch)
    assert "x=3.0 won" in repr(run(*words))


def test_a_winners_file_that_was_edited_stays(run):
    words = ["design=tune", "trials=1", "tuning.fresh_seeds=2", "x=1,2"]
    run(*words)
    (path,) = Path("outputs").glob("tune_*/exp/*")
    written = path.read_text()
    path.write_text("mine")
    run(*words)
    assert (path.read_text(), path.with_stem("toy_tuned2").read_text()) == ("mine", written)


@pytest.mark.parametrize("planned", [[], ["max_seeds=2"]])
def test_the_advice_of_an_inconclusive_verdict_can_be_followed(run, planned):
    words = ["y=0,4", "seed=0,1", *planned]
    advice = shlex.split(repr(run(*words)).partition("on fresh seeds, with: ")[2].splitlines()[0])
    assert len(advice) == 1 + len(planned)
    followed = run(words[0], *advice)
    assert followed.compare()["verdict"].tolist() == ["higher"] and followed.runs["seed"].min() == 2


def test_a_study_keeps_display_names(run, write):
    def study(names):
        write("conf/study/named.yaml", f"study: {{name: named, names: {names}}}")
        return run("+study=named", "x=1,2", "seed=0,1")

    for names, fault in {"{tyo: Toy}": "tyo names no arm", "{x=1: A, x=2: A}": "a name of its own"}.items():
        with pytest.raises(InputError, match=fault):
            study(names)
    study("{x=1: Low, runD: Absent}")
    found = twenty48.results("outputs/named")
    assert found.compare()[["arm", "baseline"]].to_numpy().tolist() == [["toy x=2", "Low"]]
    assert [arm.label for arm in found.comparisons(names={})[0].arms] == ["toy x=1", "toy x=2"]


@pytest.mark.parametrize("arms", ["toy,measured", "measured,toy"])
def test_every_arm_needs_the_own_metric_that_is_compared(arms, run, write):
    write("longest.py", "def longest(games): return games.moves.max()")
    write(
        "conf/exp/measured.yaml", "defaults: [toy]\neval: {metrics: {longest: {_target_: longest.longest}}}"
    )
    with pytest.raises(InputError, match=r"not among the eval\.metrics of toy"):
        train([*(word.replace("play/score", "longest") for word in WORDS), f"+exp={arms}"])
