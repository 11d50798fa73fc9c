"""Studies share runs, and keep their own names, questions and evaluations for them."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import twenty48
from tests.commands import train as train_one
from tests.reports.made_up import write_arm
from twenty48.commands.train import train
from twenty48.storage import record

SETTINGS = ["tracker=none", "budget=smoke", "steps=20k", "threads=1", "eval.times=1", "-cd", "conf"]
STUDY = """
study: {{name: {name}, baseline: teacher, question: '{name}?'}}
eval: {{games: {games}}}
hydra: {{mode: MULTIRUN, sweeper: {{params: {{+exp: "teacher,{other}"}}}}}}
"""


@pytest.fixture
def studies(write, tmp_path, blank_figures):
    write("conf/exp/near.yaml", "defaults: [teacher]\nteacher: {horizon: 8}")
    write("conf/exp/close.yaml", "defaults: [near]")
    write("conf/study/one.yaml", STUDY.format(name="one", other="near", games=4))
    write("conf/study/two.yaml", STUDY.format(name="two", other="close", games=6))
    for games in (4, 6):  # in this process, which is quicker
        for exp in ("teacher", "near"):
            train_one(
                tmp_path / "outputs",
                f"+exp={exp}",
                "steps=20k",
                "eval.times=1",
                f"eval.games={games}",
                conf="conf",
            )
    assert train(["-m", "+study=one,two", *SETTINGS]).exit_code == 0
    return tmp_path / "outputs"


def described(folder):
    return twenty48.results(folder).runs[["arm", "games"]].to_numpy().tolist()


def test_studies_share_their_runs_and_each_has_its_report(studies, tmp_path):
    assert [len(record.read_info(folder).starts) for folder in studies.glob("runs/*-seed*")] == [1, 1]
    for name in ("one", "two"):
        assert f"{name}?" in (studies / name / "report/report.md").read_text()
    assert described(studies / "one") == [["near", 4], ["teacher", 4]]
    assert described(studies / "two") == [["close", 6], ["teacher", 6]]
    assert twenty48.load(next(studies.glob("one/teacher-*"))).gives_values

    copy, moved = shutil.copytree(studies / "one", tmp_path / "copy"), studies.rename(tmp_path / "moved")
    assert described(copy) == described(moved / "one") == [["near", 4], ["teacher", 4]]


def test_a_repeated_study_has_its_new_baseline_question_and_notes(studies):
    train(
        ["+study=one", *SETTINGS, "baseline=near", "study.question=Why, then?", "notes=again", "eval.games=6"]
    )
    comparison = twenty48.results(studies / "one").comparison()
    assert (comparison.baseline.label, comparison.context.question) == ("near", "Why, then?")
    assert [(run.info.notes, run.info.eval.games) for run in comparison.runs] == [("again", 6)] * 2


@pytest.mark.usefixtures("blank_figures")
def test_reports_that_end_at_once_are_written_one_after_the_other(tmp_path):
    for name in "ab":
        write_arm(tmp_path / name, name, [1, 2], rows=0)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: twenty48.results(tmp_path / name).report(tmp_path / "out"), "ab"))
    last = (tmp_path / "out/results.csv").read_text().splitlines()[1][0]
    for name in ("report.md", "report.html"):
        assert f"{last} scores 1.50 over" in (tmp_path / "out" / name).read_text(encoding="utf-8")
