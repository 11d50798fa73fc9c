"""Reports show what learners declare, and know none of them."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pytest

import twenty48
from tests.reports.made_up import compared, write_arm, write_run
from twenty48.core.errors import InputError
from twenty48.learners.base import checked_config
from twenty48.learners.report_spec import spec_of_learner, store_spec
from twenty48.reports.charts import all_figures
from twenty48.reports.published import published_for
from twenty48.reports.tables import all_tables
from twenty48.storage import record

PACKAGE = Path(twenty48.__file__).parent
SOURCE = """
import twenty48

class Mine(twenty48.Learner):
    advance = save = None

class Child(Mine):
    __module__ = "twenty48"
"""
SPEC = """
metrics:
  loss: {key: train/value_loss, title: My loss, better: lower, format: .1f}
  scores: {key: train/entropy, title: My entropy}
columns: [loss]
figures: {curves: {title: My figure, metrics: [loss, scores]}}
tables: {scores: {title: My table, metrics: [scores]}}
diagnoses: {it is lost: {metric: loss, rule: above, threshold: 20, advice: Try harder.}}
"""
MINE = {"learner._target_": "my_learner.Mine"}


@pytest.fixture
def spec_file(tmp_path, monkeypatch):
    (tmp_path / "my_learner.py").write_text(SOURCE)
    (path := tmp_path / "my_learner.report.yaml").write_text(SPEC)
    monkeypatch.syspath_prepend(tmp_path)
    yield path
    sys.modules.pop("my_learner", None)


def titles(comparison):
    figures = all_figures(comparison).values()
    return {
        name: chart.title for figure in figures if figure.declared for name, chart in figure.charts.items()
    }


def test_reports_name_no_learner_no_metric_of_one_and_no_arm():
    arms = [path.stem for path in twenty48.CONF.glob("exp/**/run?.yaml")]
    learners = ["ppo", "distill", "ntuple", "students", "dagger", "critic", "heldout", "entropy"]
    named = re.compile(rf"(?i)\b({'|'.join([*arms, *learners])})\b|train/\w|value_loss|explained_variance")
    files = [path for path in (PACKAGE / "reports").rglob("*") if path.suffix in (".py", ".html", ".js")]
    found = {path.name: named.findall(path.read_text(encoding="utf-8")) for path in files}
    assert "runA" in arms and "tables.py" in found
    assert {name: words for name, words in found.items() if words} == {}


def test_a_users_learner_gets_charts_columns_and_diagnoses_without_being_imported(tmp_path, spec_file):
    write_arm(tmp_path / "runs", "mine", [1000, 3000], settings=MINE)
    write_arm(tmp_path / "runs", "ppo", [1000, 1001])
    found = twenty48.results(tmp_path / "runs")
    comparison = found.comparison(metric="loss")
    assert (comparison.metric.better, comparison.values[comparison.arms[0]]) == (-1, {0: 10, 1: 30})
    assert found.runs["loss"].dropna().tolist() == [10, 30]  # PPO logs the key too, as another loss
    # Its names are the report's own, too, which keeps them.
    assert titles(comparison).items() > {("loss", "My loss"), ("scores_2", "My entropy")}
    tables = all_tables(comparison)
    assert (tables["scores_2"].header, tables["scores_2"].rows) == (["Arm", "My entropy"], [["mine", "0.7"]])
    assert tables["diagnosis"].rows == [
        ["mine", "it is lost", "1 of 2 seeds", "Seed 1: My loss is 36.0 at step 100,000.", "Try harder."]
    ]
    assert "my_learner" not in sys.modules


def test_an_edit_shows_at_once_and_a_run_keeps_a_copy_for_other_machines(tmp_path, spec_file):
    folder = write_run(tmp_path, "mine", 0, 1000, settings=MINE)
    store_spec(import_module("my_learner").Mine, folder)
    spec_file.write_text(SPEC.replace("My loss", "Edited"))
    assert titles(compared([folder]))["loss"] == "Edited"
    spec_file.unlink()
    assert titles(compared([folder]))["loss"] == "My loss"


def test_a_subclass_inherits_what_its_learner_declares(spec_file):
    assert spec_of_learner(import_module("my_learner").Child).columns == ["loss"]


def test_a_learner_that_declares_nothing_has_its_training_metrics_drawn(tmp_path):
    write_run(tmp_path, "mine", 0, 1000, settings={"learner._target_": "elsewhere.Mine"})
    assert "train/entropy" in titles(compared([tmp_path])).values()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("columns: [lost]", "lost is used, but is not listed"),
        ("chart: {}", "unknown key chart"),
        ("metrics: {../up: {key: a, title: b}}", "should match pattern"),
        ("columns: [\nfigures: {", "is not YAML: .* line 2"),
    ],
)
def test_a_faulty_file_is_refused_before_training(spec_file, text, fault):
    spec_file.write_text(text)
    with pytest.raises(InputError, match=rf"my_learner\.report\.yaml.*{fault}"):
        checked_config({"learner": {"_target_": "my_learner.Mine"}})


def test_rounding_noise_is_not_drawn_as_kl(tmp_path):
    write_run(tmp_path, "many updates", 0, 1000)
    path = write_run(tmp_path, "one update", 0, 1000) / record.METRICS
    path.write_text(path.read_text().replace('approx_kl": 0.01', 'approx_kl": 3e-10'))
    kl = all_figures(compared([tmp_path]))["critic"].charts["kl"]
    assert [series.label for series in kl.series] == ["many updates"]


@pytest.mark.parametrize(
    ("changes", "score"),
    [
        ({}, 9474),
        ({"settings": {"form": None}}, 9474),
        ({"steps": 1_000_000}, None),
        ({"budget": "quick"}, None),
        ({"settings": {"form": "narrow"}}, None),
    ],
)
def test_published_results_stand_only_beside_the_published_form_and_length(tmp_path, changes, score):
    write_run(tmp_path, "runD", 0, 5, **{"budget": "full", "steps": 3_014_656} | changes)
    (arm,) = compared([tmp_path]).arms
    theirs = published_for(arm)
    assert (theirs and theirs.values["train_score"]) == score


def test_published_results_do_not_stand_beside_an_arm_with_overrides(tmp_path):
    write_run(tmp_path, "runD", 0, 5, budget="full", steps=3_000_000)
    (arm,) = compared([tmp_path]).arms
    arm.typed["ppo.gamma"] = "0.9"
    assert published_for(arm) is None


def test_an_arm_that_is_always_slower_has_no_chance_of_improvement(tmp_path):
    for exp, steps in {"fast": 100_000, "slow": 300_000}.items():
        write_arm(tmp_path, exp, list(range(1000, 1400, 50)), steps=steps, rows=100)
    comparison = twenty48.results(tmp_path).comparison("fast", "steps_to:800")
    assert all_tables(comparison)["robust"].rows[1][0::2] == ["slow", "0%"]
