import csv
import re
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from scipy import stats

import twenty48
from tests.reports.made_up import STUDENT, compared, write_arm, write_run
from twenty48.core.errors import InputError
from twenty48.reports.charts import all_figures
from twenty48.reports.publishing import END, START
from twenty48.reports.tables import all_tables
from twenty48.reports.text import markdown


def figures_of(folder):
    return all_figures(compared([folder]))


def results(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


def test_report_writes_every_seed_and_every_file(tmp_path, capsys):
    write_arm(tmp_path, "ppo", [1000, 3000])
    write_arm(tmp_path, "student", [123_456, 123_458], settings=STUDENT)
    write_run(tmp_path, "ppo", 2, None, status="failed", error="out of memory")
    twenty48.results(tmp_path).report(tmp_path / "out")
    text = (tmp_path / "out/report.md").read_text()
    for shown in (text, capsys.readouterr().out):
        assert all(part in shown for part in ("0: 123,456; 1: 123,458", "student is higher", "out of memory"))
    figures = re.findall(r"\((\w+\.png)\)", text)
    assert {"scores.png", "curves.png", "reliability.png"} < set(figures)
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == set(figures)
    ppo, _, failed, student, _ = results(tmp_path / "out")
    assert list(ppo.items())[:5] == [
        *[("exp", "ppo"), ("seed", "0"), ("budget", "quick"), ("steps", "100000"), ("score_mean", "1000.0")]
    ]
    assert (ppo["train_score"], ppo["value_loss"], ppo["explained_variance"]) == ("900.0", "10.0", "0.8")
    assert (failed["status"], failed["score_mean"]) == ("failed", "")
    assert student["final/heldout/phases/late/ece"] == "0.125"


def test_bands_are_confidence_intervals_and_reliability_pools_the_seeds_boards(tmp_path):
    write_arm(tmp_path, "student", [1000, 3000, 3500], settings=STUDENT)
    by_samples, by_time, training = (
        each.series[0] for each in figures_of(tmp_path)["curves"].charts.values()
    )
    assert (by_samples.x[-1], by_time.x[-1], by_samples.y[-1], training.y[-1]) == (100_000, 21, 2500, 2250)
    interval = stats.ttest_1samp([1000, 3000, 3500], 0).confidence_interval()
    assert [each[-1] for each in by_samples.bounds] == pytest.approx([*interval])
    shutil.rmtree(tmp_path / "run2")
    figures = figures_of(tmp_path)
    (reliability,) = figures["calibration"].charts["reliability"].series
    assert reliability.y == pytest.approx([(10 * 0.4 + 20 * 0.7) / 30, 0.8])


def test_a_sweep_that_has_just_begun_has_a_report(tmp_path, capsys):
    write_run(tmp_path, "a", 0, None, status="running", rows=0)
    twenty48.results(tmp_path).report(tmp_path)
    assert "No verdict yet" in capsys.readouterr().out


def test_every_arm_of_a_wide_sweep_is_in_the_table_and_the_best_are_drawn(tmp_path):
    for weight in range(20):
        write_run(tmp_path, "a", 0, 100 + weight, settings={"w": weight})
    comparison = compared([tmp_path])
    drawn = [row.label for row in all_figures(comparison)["scores"].charts["scores"].rows]
    assert drawn == [f"a w={weight}" for weight in (0, *range(5, 20))]
    assert len(comparison.differences) == 19


def test_settings_that_an_arm_lacks_are_shown_unless_its_learner_has_none_such(tmp_path):
    write_run(tmp_path, "a", 0, 1, settings={"gamma": 0.9, "added": 1})
    write_run(tmp_path, "b", 0, 1, settings={"gamma": 0.9})
    write_run(tmp_path, "student", 0, 1, settings=STUDENT | {"rounds": 3})
    rows = all_tables(compared([tmp_path]))["settings"].rows
    assert [row[0] for row in rows] == ["added", "learner._target_"]
    assert rows[0] == ["added", "1", "unset", "unset"]


def test_names_and_notes_stay_text(tmp_path, capsys):
    name = "=cmd|[/bold] $\\oops{$ <b>\x1b[2J"
    write_run(tmp_path, name, 0, 1, notes="@SUM(A1)\n-2", study="<script>")
    twenty48.results(tmp_path).report(tmp_path)
    out = capsys.readouterr().out
    assert "[/bold]" in out
    assert "\x1b" not in out
    (row,) = results(tmp_path)
    assert (row["exp"][:5], row["notes"]) == ("'=cmd", "'@SUM(A1) -2")
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "report.md").read_text())
    assert "<td>=cmd|[/bold] $\\oops{$ &lt;b&gt; [2J</td>" in page
    assert "<script>" not in page


@pytest.mark.parametrize("text", ["# a", "- a", "1. a", "---", "_a_ *b* `c`", "![a](b)", "[a]: b", "a_b ~c~"])
def test_markdown_shows_text_as_it_is(text):
    assert MarkdownIt().render(markdown(text)) == f"<p>{text}</p>\n"


@pytest.mark.usefixtures("blank_figures")
def test_publishing_replaces_only_its_block_and_leaves_no_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs, target = tmp_path / "runs", Path("experiments/demo")
    write_run(runs, "a", 0, 1111, rows=0, command=f"train output_dir={runs} teacher=/home/ada/teachers/big")
    target.mkdir(parents=True)
    (target / "old.png").touch()
    (target / "README.md").write_text(f"# Why?\n\n{START}\nstale ![](old.png)\n{END}\n\nBecause.\n")
    twenty48.results(runs).report(runs, publish=target)
    text = (target / "README.md").read_text()
    assert text.startswith(f"# Why?\n\n{START}\n")
    assert text.endswith(f"{END}\n\nBecause.\n")
    assert "train output_dir=runs teacher=…/big\n" in text
    assert "stale" not in text
    assert "cpu Z80" in text and not (target / "old.png").exists()
    assert results(target)[0]["score_mean"] == "1111.0"
    assert all((target / name).exists() for name in re.findall(r"\((\w+\.png)\)", text))
    twenty48.results(runs).report(runs, publish=target)
    assert (target / "README.md").read_text() == text


@pytest.mark.usefixtures("blank_figures")
def test_unusable_destinations_are_refused(tmp_path):
    write_run(tmp_path, "a", 0, 1)
    (tmp_path / "README.md").write_text(f"{START}\nMy answer, after a block that never ends.\n")
    with pytest.raises(InputError, match=r"README\.md needs one line"):
        twenty48.results(tmp_path).report(tmp_path, publish=tmp_path)
    with pytest.raises(FileExistsError):
        twenty48.results(tmp_path).report(tmp_path / "README.md")
