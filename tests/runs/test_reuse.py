import os
import resource
import shutil

import pytest

from tests.commands import QUIET, command, curve, finish, plan, start, train
from twenty48 import record
from twenty48.config.composer import CONF
from twenty48.errors import InputError
from twenty48.runs.runner import run
from twenty48.sources import PACKAGE
from twenty48.sweeps.reuse import reuse_notes

TEACHER = ["+exp=teacher", "steps=20k", "eval.games=4"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_finished_run_is_reused_untouched_until_a_setting_changes(tmp_path):
    folder = train(tmp_path, *TEACHER)
    before = contents(folder)
    assert train(tmp_path, *TEACHER, "threads=2", "notes=again") == folder and contents(folder) == before
    assert list(reuse_notes([plan(tmp_path, *TEACHER)])) == [f"Reusing {folder}: it is finished."]
    [note] = reuse_notes([plan(tmp_path, *TEACHER, "teacher.horizon=8")])
    assert note == f"Not reusing {folder}: teacher.horizon was 64, is now 8."


def test_a_run_is_not_reused_once_its_input_has_changed(tmp_path):
    teacher, other = (train(tmp_path, *TEACHER, f"seed={seed}") for seed in (0, 1))
    copy = shutil.copytree(teacher, tmp_path / "copy")
    changed = shutil.copytree(teacher, tmp_path / "changed")
    shutil.copy(other / record.MODEL, changed)
    folders = [
        plan(tmp_path, "+exp=labels", f"labels.teacher.agent={t}").job.folder
        for t in (teacher, copy, changed)
    ]
    assert folders[0] == folders[1] != folders[2]


def test_editing_a_reward_term_retrains_with_the_new_kernel_but_editing_a_comment_does_not(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "twenty48", ignore=shutil.ignore_patterns("models"))
    shutil.copytree(CONF, tmp_path / "conf")
    term = tmp_path / "twenty48/envs/reward_terms/empty.py"

    def rerun():
        return command("train", "+exp=runD", *QUIET, cwd=tmp_path)

    rerun()
    term.write_text(term.read_text().replace('"""', '"""Reworded. ', 1) + "# a remark\n")
    assert "Reusing" in rerun()
    term.write_text(term.read_text().replace("/ 16", "/ 8"))
    assert "the code that trained it has changed" in rerun()
    first, second = sorted(
        curve(folder)[0]["reward/empty"] for folder in (tmp_path / "outputs/runs").iterdir()
    )
    assert second == pytest.approx(2 * first)


def test_extending_a_finished_run_leaves_it_as_it_was(tmp_path):
    folder = train(tmp_path, *TEACHER)
    before = contents(folder)
    output = command("train", f"resume={folder}", "steps=30k")
    longer = folder.with_name(f"{folder.name}-to30000")
    assert "Extending" in output and contents(folder) == before
    assert curve(longer)[:200] == curve(folder) and record.read_result(longer).steps == 30_000
    info = record.read_info(longer)
    assert info.settings["extended_from"] == [20_000] and info.id != record.read_info(folder).id
    assert (info.starts[-1].from_step, info.starts[-1].note) == (20_000, "extended from 20000 to 30000 steps")
    assert "resume= keeps the run's settings" in command("train", f"resume={folder}", "seed=3", code=2)


def test_resume_continues_a_run_whose_code_has_changed_and_records_it(tmp_path):
    folder = train(tmp_path, *TEACHER)
    (folder / record.RUN).write_text(
        (folder / record.RUN).read_text().replace(record.read_info(folder).code, "older")
    )
    (folder / record.RESULT).write_text(
        (folder / record.RESULT).read_text().replace("finished", "interrupted")
    )
    command("train", f"resume={folder}")
    info = record.read_info(folder)
    assert record.read_result(folder).status == "finished"
    assert info.code.startswith("older+") and info.starts[-1].note == "continued with changed code"
    assert plan(tmp_path, *TEACHER).job.folder != folder


def test_two_processes_train_a_run_once(tmp_path):
    for process in [start("train", "+exp=teacher", *QUIET, cwd=tmp_path) for _ in range(2)]:
        finish(process)
    [folder] = (tmp_path / "outputs/runs").iterdir()
    assert len(record.read_info(folder).starts) == 1 and len(curve(folder)) == 200


def test_a_full_disk_fails_the_run_and_keeps_the_last_checkpoint(tmp_path):
    """The checkpoint doubles when the second stage starts, and then no longer fits."""
    arguments = ["+exp=teacher", "checkpoint_seconds=0"]
    whole = train(tmp_path / "whole", *arguments)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6 << 20, 6 << 20))

    output = command(
        "train", *arguments, *QUIET, f"output_dir={tmp_path}", code=1, preexec_fn=small_disk, env=os.environ
    )
    assert "cannot write" in output
    folder = train(tmp_path, *arguments)
    assert record.read_info(folder).starts[-1].from_step > 0
    assert (folder / record.MODEL).read_bytes() == (whole / record.MODEL).read_bytes()


def test_an_unfinished_run_is_no_input(tmp_path):
    folder = train(tmp_path, *TEACHER)
    (folder / record.RESULT).write_text(
        (folder / record.RESULT).read_text().replace("finished", "interrupted")
    )
    with pytest.raises(InputError, match="finish it first"):
        plan(tmp_path, "+exp=labels", f"labels.teacher.agent={folder}")


def test_a_job_planned_with_other_code_does_not_train(tmp_path):
    job = plan(tmp_path, *TEACHER).job.model_copy(update={"code": "before an edit"})
    run(job, threads=1)
    assert "the code has changed" in job.result().error and not curve(job.folder)


def test_a_finished_run_without_its_model_is_named(tmp_path):
    (train(tmp_path, *TEACHER) / record.MODEL).unlink()
    with pytest.raises(InputError, match="missing from a finished run"):
        list(reuse_notes([plan(tmp_path, *TEACHER)]))
