"""`status` and `clean`, on the toy learner's runs and on those of earlier releases."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import twenty48
from tests.commands import edit, interrupt
from tests.commands import train as train_alone
from tests.sweeps.test_designs import TOY, WORDS, run  # noqa: F401
from twenty48.commands import clean as cleaning
from twenty48.commands.status import StatusSettings, status
from twenty48.commands.train import train
from twenty48.core.errors import InputError
from twenty48.storage import record
from twenty48.storage.claims import claims_locked
from twenty48.storage.inventory import Inventory, bytes_freed
from twenty48.storage.locks import is_locked, locked
from twenty48.storage.upload import Upload, write_upload
from twenty48.sweeps.adapter.launcher import Launcher

STORED = Path(__file__).parents[1] / "runs" / "stored"
RUNS = Path("outputs/runs")
EDITED = TOY.replace("100 -", "200 -")


def clean(**keys):
    defaults = {"delete": True, "checkpoints": True, "unlisted": False, "unsynced": False}
    cleaning.clean(cleaning.CleanSettings(**{"output_dir": "outputs"} | defaults | keys))


def folders():
    return {*RUNS.glob("*-seed*")}


def files(root="."):
    return {path for path in Path(root).rglob("*") if not path.name.startswith(".")}


@pytest.fixture
def study(run, write):  # noqa: F811
    """Trains a study, and gives the folders that are new."""
    write("conf/study/mine.yaml", "study: {name: mine}")

    def study(*words, code=0):
        before = folders()
        run("+study=mine", *words, code=code)
        return sorted(folders() - before)

    return study


@pytest.fixture
def old(study, write):
    """Two runs that the study has replaced."""
    old = study("seed=0,1")
    write("toy.py", EDITED)
    study("seed=0,1")
    return old


def test_it_only_lists_until_it_is_told_to_delete(old, study, capsys):
    before = files()
    clean(delete=False)
    listing = capsys.readouterr().out
    assert files() == before and "Nothing needs 2 runs" in listing and "cannot be extended" in listing
    clean(checkpoints=False)
    assert before - files() == {path for path in before if {path, *path.parents} & {*old}}
    clean()
    assert not [*RUNS.glob(f"*/{record.CHECKPOINT}")] and len(folders()) == 2
    assert study("seed=0,1") == [] and twenty48.results().runs["status"].tolist() == ["finished"] * 2


def test_results_stay_unless_the_user_asks_for_unlisted_runs(study, write):
    assert train([*WORDS[1:], "+exp=toy"]).exit_code == 0
    study("seed=0,1")  # which reuses that run
    (by_hand,), (of_the_study,) = (RUNS.glob(f"toy-seed{seed}*") for seed in (0, 1))
    write("toy.py", EDITED)
    assert train([*WORDS[1:], "+exp=toy"]).exit_code == 0
    (new,) = study("seed=0,1")
    interrupt(new)
    clean(checkpoints=False)
    assert len(folders()) == 4  # the study has nothing whole in place of its old runs
    study("seed=0,1")
    clean()
    assert by_hand.exists() and not of_the_study.exists()
    shutil.rmtree("outputs/mine")
    clean()
    assert len(folders()) == 3
    clean(unlisted=True)
    assert [folder.name[:9] for folder in folders()] == ["toy-seed0"] and not by_hand.exists()


def test_inputs_stay_whole_while_any_run_that_reads_them_does(old, study):
    study("+exp=toy", f"+teacher={old[0]}", "seed=5")
    (teacher, student) = sorted(study("+exp=taught", "seed=6"), reverse=True)
    before = files(old[0]) | files(teacher)
    clean(unlisted=True)
    assert files(old[0]) | files(teacher) == before and not old[1].exists()
    shutil.rmtree("outputs/mine")
    (student / "notes.txt").write_text("mine")
    clean(unlisted=True)
    assert folders() == {teacher, student}


@pytest.mark.parametrize("change", ["notes", "link", "renamed", "moved", "damaged", "unsynced"])
def test_a_run_in_doubt_stays(old, change, tmp_path):
    folder, elsewhere = old[0], tmp_path / "elsewhere"
    match change:
        case "notes":
            (folder / record.SOURCE / "notes.txt").write_text("mine")
        case "link":
            (folder / record.GAMES).rename(elsewhere)
            (folder / record.GAMES).symlink_to(elsewhere)
        case "renamed":
            folder = folder.rename(f"{folder}-keep")
        case "moved":
            folder.rename(elsewhere)
            folder.symlink_to(elsewhere)
        case "damaged":
            (folder / record.RUN).write_text("{")
        case "unsynced":
            write_upload(folder, Upload(id="r1", project=None, entity=None, wanted=True))
    before = files(folder)
    clean(unlisted=True)
    assert before - files(folder) <= {folder / record.CHECKPOINT} and not old[1].exists()
    assert (folder / record.CHECKPOINT).exists() == (change in ("renamed", "moved", "damaged"))
    clean(unlisted=True, unsynced=True)
    assert folder.exists() == (change != "unsynced")


def test_nothing_is_deleted_if_a_study_cannot_be_read_or_another_process_has_a_run(old):
    before = files()
    with locked(old[0]), pytest.raises(InputError, match="another process is using"):
        clean()
    Path("outputs/mine/study.json").write_text("{")
    with pytest.raises(InputError, match=r"study\.json is cut off"):
        clean(unlisted=True)
    for folder, fault in [("outputs/runs", "has no folder runs"), ("nowhere", "there is no folder")]:
        with pytest.raises(InputError, match=fault):
            clean(output_dir=folder)
    assert files() == before


def test_the_checkpoint_of_an_unfinished_run_or_of_a_lost_model_stays(study):
    stopped, lost = study("seed=0,1")
    interrupt(stopped)
    (lost / record.MODEL).unlink()
    clean()
    assert len([*RUNS.glob(f"*/{record.CHECKPOINT}")]) == 2


def test_queued_jobs_keep_their_inputs_even_if_their_command_is_killed(old, study, monkeypatch, capsys):
    launch = Launcher.launch

    def queueing(self, jobs):
        status(StatusSettings(output_dir="outputs"))
        assert re.search(rf"{jobs[0].folder.name} +queued", capsys.readouterr().out)
        clean(unlisted=True)
        shutil.copytree("outputs/.launcher", "left")
        raise KeyboardInterrupt

    monkeypatch.setattr(Launcher, "launch", queueing)
    with pytest.raises(KeyboardInterrupt):
        study(f"+teacher={old[0]}", "seed=5")
    assert old[0].exists() and not old[1].exists() and not [*Path("outputs/.launcher").glob("claim*")]
    shutil.copytree("left", "outputs/.launcher", dirs_exist_ok=True)
    clean(unlisted=True)
    assert old[0].exists()
    monkeypatch.setattr(Launcher, "launch", launch)
    study(f"+teacher={old[0]}", "seed=5")
    assert not any(each.is_claimed for each in Inventory(Path("outputs")).runs)


def test_no_command_can_claim_a_run_between_the_choice_and_the_deletion(old, study, monkeypatch):
    held = []

    def noting(function):
        return lambda *arguments: held.append(is_locked(Path("outputs/.launcher"))) or function(*arguments)

    for name in ("Inventory", "_delete_run"):
        monkeypatch.setattr(cleaning, name, noting(getattr(cleaning, name)))
    monkeypatch.setattr("twenty48.sweeps.store.earlier_runs", noting(lambda *_: []))
    clean()
    study("seed=7")
    assert held == [True] * 4
    with claims_locked(Path("outputs")):
        clean(delete=False)  # which waits for no one


def test_a_hard_linked_file_is_freed_only_with_its_last_link(tmp_path):
    (tmp_path / "a").write_bytes(b"12345")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    a, b = (tmp_path / "a").stat(), (tmp_path / "b").stat()
    assert (bytes_freed([a]), bytes_freed([a, b])) == (0, 5)


def test_every_file_that_a_run_writes_is_known_as_ours(outputs):
    folder = train_alone(outputs, "+exp=teacher", "eval.keep=true", "eval.times=2", "tracker=wandb")
    train_alone(outputs, "+exp=teacher", "eval.keep=true", "eval.times=2", "eval.game.four_chance=0.5")
    runs = [Inventory(outputs).by_folder[folder.resolve()], *Inventory(STORED).runs]
    foreign = {
        name for each in runs for name, info in each.files.items() if not cleaning._is_ours((name, info))
    }
    assert foreign == {"preferences.json", "checkpoint.safetensors.xz"}  # which these tests have added


def test_status_shows_each_state_and_who_uses_a_run(old, study, capsys):
    (failed,) = study("x=10", code=1)
    (student,) = study(f"+teacher={old[0]}", "seed=5")
    edit(student / record.RESULT, '"finished"', '"running"')
    (damaged,) = study("seed=6")
    (damaged / record.RESULT).write_text("")

    def shown():
        capsys.readouterr()
        status(StatusSettings(output_dir="outputs"))
        printed = capsys.readouterr()
        return re.sub(" +", " ", printed.out + printed.err)

    table = shown()
    assert re.search(rf"{old[0].name} finished 1 [\d,]+ \d+ kB input of 1 run\n", table)
    assert re.search(rf"{old[1].name} .* replaced in mine\n", table)
    assert f"{failed.name} failed: too far" in table and f"{student.name} killed" in table
    assert f"{damaged.name} damaged" in table and "result.json is cut off" in table
    with locked(student):
        assert f"{student.name} running" in shown()


@pytest.mark.parametrize(("release", "runs"), [("0.3.0", 3), ("0.4.0", 13)])
def test_runs_of_earlier_releases_are_shown_and_kept(release, runs, tmp_path):
    shutil.copytree(STORED / release, tmp_path / "outputs")
    before = files(tmp_path)
    code = "import runpy, sys; runpy.run_module('twenty48.status', run_name='__main__'); print(*sys.modules)"
    table = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert f"has {runs} runs" in table and "input of" in table and "damaged" not in table
    assert not {"torch", "numba"} & {*table.split()}
    clean(output_dir=tmp_path / "outputs", checkpoints=False)
    assert files(tmp_path) == before


def test_a_file_of_the_users_does_not_hide_a_study(study):
    runs = study("seed=0,1")
    Path("outputs/mine/result.json").write_text("{}")
    clean(unlisted=True)
    assert folders() == {*runs}


def test_a_search_replaces_none_of_its_studys_other_results(study):
    runs = study("x=5,6", "seed=0")
    study("design=tune", "trials=1", "tuning.fresh_seeds=2", "x=1,2")
    clean()
    assert all(map(Path.exists, runs))
