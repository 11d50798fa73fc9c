"""A report replaces only an earlier report, and does so whole or not at all."""

import errno
import os
import shutil
from pathlib import Path

import pytest

import twenty48
from tests.reports.made_up import write_run
from twenty48.commands.evaluate import EvaluateSettings, evaluate
from twenty48.core.errors import InputError
from twenty48.reports import report
from twenty48.reports.publishing import END, START

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Reports on one more run each time. Its figures are not drawn, which takes most of the time."""
    runs = []
    monkeypatch.setattr(
        report, "draw", lambda _: dict.fromkeys(("png", "pdf", "svg"), f"<svg>{len(runs)}</svg>".encode())
    )

    def write(out, rows=12, **options):
        runs.append(write_run(tmp_path / "runs", "a", len(runs), 1000 + len(runs), rows=rows))
        twenty48.results(runs[-1]).report(out, **options)

    return write


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["methods.tex", "results.csv", "curves.png", "figures/scores.pdf"])
@pytest.mark.parametrize("beside_a_report", [False, True])
def test_a_file_that_the_user_wrote_or_edited_is_refused_by_name(tmp_path, write, name, beside_a_report):
    (paper := tmp_path / "paper").joinpath("figures").mkdir(parents=True)
    if beside_a_report:
        write(paper)
    (paper / name).write_text("mine")
    before = contents(paper)
    with pytest.raises(InputError, match=f"would overwrite {paper / name},"):
        write(paper)
    assert contents(paper) == before


def test_the_verdict_is_printed_though_its_files_are_refused(tmp_path, write, capsys):
    (tmp_path / "methods.tex").write_text("mine")
    with pytest.raises(InputError):
        write(tmp_path)
    assert "Verdict. a scores 1,000" in capsys.readouterr().out


def test_a_report_deletes_the_files_that_it_no_longer_has_unless_they_were_edited(tmp_path, write):
    write(out := tmp_path / "out")
    for name in ("curves.png", "notes.tex"):
        (out / name).write_text("mine")
    write(out, rows=0)
    assert (out / "curves.png").read_text() == (out / "notes.tex").read_text() == "mine"
    assert not (out / "figures/curves.pdf").exists()


@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_the_report_of_an_earlier_release_is_replaced(tmp_path, write, release):
    (out := tmp_path / "out").mkdir()
    files = {
        "report.md": "# Runs\n\n## Verdict\n\n![Critic](critic.png) ![Curves](curves.png)",
        "results.csv": "exp,seed,budget,steps,score_mean,arm\n",
        **dict.fromkeys(["report.html", "critic.png", "curves.png"], "old"),
    }
    if release == "0.4.0":
        files |= {"methods.tex": "old", ".written": "\n".join([*files, "methods.tex"])}
    for name, text in files.items():
        (out / name).write_text(text)
    write(out)
    assert b"old" not in contents(out).values()


@pytest.mark.parametrize("name", ["results.csv", "curves.png"])
@pytest.mark.parametrize("readme", ["# Mine\n![](curves.png)\n", f"{START}\n## Verdict\n{END}\n"])
def test_publishing_refuses_the_users_files_before_either_folder_is_written(tmp_path, write, name, readme):
    (target := tmp_path / "study").mkdir()
    (target / "README.md").write_text(readme)
    (target / name).write_text("mine")
    before = contents(target)
    with pytest.raises(InputError, match=f"would overwrite {target / name},"):
        write(tmp_path / "out", publish=target)
    assert contents(target) == before and not (tmp_path / "out").exists()


def test_every_published_experiment_can_be_published_again(tmp_path, write):
    readmes = [path for path in EXPERIMENTS.glob("*/README.md") if START in path.read_text(encoding="utf-8")]
    assert readmes
    for readme in readmes:
        target = shutil.copytree(readme.parent, tmp_path / readme.parent.name)
        write(tmp_path / "out", publish=target)
        assert len((target / "results.csv").read_text().splitlines()) == 2


def test_a_report_can_be_published_into_its_own_folder(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for score in ("1000.0", "1001.0"):
        write("both", publish=tmp_path / "both")
        assert score in (tmp_path / "both/results.csv").read_text()


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_an_interrupt_leaves_the_earlier_report_whole(tmp_path, write, monkeypatch, error):
    folder, written = tmp_path / "paper", []
    write(folder / "out", publish=folder / "study")
    before = contents(folder)

    def fsync(file):
        if len(written) == 10:
            raise error
        written.append(file)

    monkeypatch.setattr(
        os, "fsync", lambda file: (folder / "out/.report.md.partial").exists() and fsync(file)
    )
    with pytest.raises(type(error)):
        write(folder / "out", publish=folder / "study")
    assert contents(folder) == before


def test_an_interrupt_while_files_take_their_places_leaves_the_new_report_whole(tmp_path, write, monkeypatch):
    write(out := tmp_path / "out")
    replace = Path.replace

    def interrupted(scratch, path):
        replace(scratch, path)
        if path.name == "report.md":
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(out)
    assert {path.read_text() for path in out.glob("*.png")} == {"<svg>2</svg>"}


def test_evaluate_replaces_only_a_file_of_games(tmp_path):
    keys = dict.fromkeys(("depth", "cutoff", "threads")) | {"device": "cpu", "trusted": [], "first_seed": 0}
    out = tmp_path / "results.csv"
    for games in (1, 2):
        evaluate(EvaluateSettings(agent="random", games=games, out=out, **keys))
    assert len(out.read_text().splitlines()) == 3
    out.write_text("arm,score\n")
    with pytest.raises(InputError, match="is no file of games"):
        evaluate(EvaluateSettings(agent="random", games=1, out=out, **keys))
    assert out.read_text() == "arm,score\n"
