import os
import resource
import shutil
import time

import pytest

from tests.commands import QUIET, command, curve, edit, finish, interrupt, job, note, plan, start, train
from twenty48.core.errors import InputError
from twenty48.core.sources import CONF, PACKAGE
from twenty48.evaluation.loading import record_answers
from twenty48.game import jit
from twenty48.runs.runner import run
from twenty48.storage import record

TEACHER = ["+exp=teacher", "steps=20k", "eval.games=4", "eval.times=2"]
LABELS = ["+exp=labels", "labels.teacher.agent=greedy"]
STUDENT = ["+exp=student", "network=afterstate_tiny"]


@pytest.fixture
def project(tmp_path):
    """A copy of the package."""
    copy = tmp_path / "project"
    shutil.copytree(PACKAGE, copy / "twenty48", ignore=shutil.ignore_patterns("models"))
    shutil.copytree(CONF, copy / "conf")
    return copy


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_finished_run_is_reused_untouched_until_a_setting_changes(tmp_path):
    folder = train(tmp_path, *TEACHER)
    before = contents(folder)
    assert train(tmp_path, *TEACHER, "threads=2", "notes=again") == folder and contents(folder) == before
    assert note(tmp_path, *TEACHER) == f"Reusing {folder}: it is finished."
    said = note(tmp_path, *TEACHER, "teacher.horizon=8")
    assert said == f"Not reusing {folder}: teacher.horizon was 64, is now 8."


def test_a_run_is_not_reused_once_its_input_has_changed(tmp_path):
    teacher, other = (train(tmp_path, *TEACHER, f"seed={seed}") for seed in (0, 1))
    copy = shutil.copytree(teacher, tmp_path / "copy")
    folders = [
        job(tmp_path, "+exp=labels", f"labels.teacher.agent={t}").folder for t in (teacher, copy, other)
    ]
    assert folders[0] == folders[1] != folders[2]


def test_editing_a_reward_term_retrains_with_the_new_kernel_but_editing_a_comment_does_not(project):
    term = project / "twenty48/envs/reward_terms.py"

    def rerun():
        return command("train", "+exp=runD", *QUIET, cwd=project)

    rerun()
    term.write_text(term.read_text().replace('"""', '"""Reworded. ', 1) + "# a remark\n")
    assert "Reusing" in rerun()
    edit(term, "counts /= grid.rows * grid.columns", "counts /= 8")
    assert "the code that trained it has changed" in rerun()
    first, second = sorted(
        curve(folder)[0]["reward/empty"] for folder in project.glob("outputs/runs/*-seed*")
    )
    assert second == pytest.approx(2 * first)


def test_extending_a_finished_run_leaves_it_as_it_was(tmp_path):
    folder = train(tmp_path, *TEACHER)
    before = contents(folder)
    output = command("train", f"resume={folder}", "steps=30k")
    longer = folder.with_name(f"{folder.name}-to30000")
    assert "Extending" in output and contents(folder) == before
    assert curve(longer)[:201] == curve(folder)[:-1] and record.read_result(longer).steps == 30_000
    info = record.read_info(longer)
    assert info.settings["extended_from"] == [20_000] and info.id != record.read_info(folder).id
    assert (info.starts[-1].from_step, info.starts[-1].note) == (20_000, "extended from 20000 to 30000 steps")
    assert "resume= keeps the run's settings" in command("train", f"resume={folder}", "seed=3", code=2)


def test_resume_continues_a_run_whose_code_has_changed_and_records_it(tmp_path):
    folder = train(tmp_path, *TEACHER)
    (folder / record.RUN).write_text(
        (folder / record.RUN).read_text().replace(record.read_info(folder).code, "older")
    )
    interrupt(folder)
    command("train", f"resume={folder}")
    info = record.read_info(folder)
    assert record.read_result(folder).status == "finished"
    assert info.code.startswith("older+") and info.starts[-1].note == "continued with changed code"
    assert job(tmp_path, *TEACHER).folder != folder


def test_two_processes_train_a_run_once(tmp_path):
    for process in [start("train", "+exp=teacher", *QUIET, cwd=tmp_path) for _ in range(2)]:
        finish(process)
    [folder] = tmp_path.glob("outputs/runs/*-seed*")
    assert len(record.read_info(folder).starts) == 1 and len(curve(folder)) == 210


def test_a_full_disk_fails_the_run_and_keeps_the_last_checkpoint(tmp_path):
    """The checkpoint doubles when the second stage starts, and then no longer fits."""
    arguments = ["+exp=teacher", "teacher.stages=[{tile: 1024, start: 0.5}]", "checkpoint_seconds=0"]
    arguments += ["eval.games=2", "eval.times=0"]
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
    interrupt(folder)
    with pytest.raises(InputError, match="finish it first"):
        plan(tmp_path, "+exp=labels", f"labels.teacher.agent={folder}")


def test_a_job_planned_with_other_code_does_not_train(tmp_path):
    planned = job(tmp_path, *TEACHER).model_copy(
        update={"snapshot": record.Snapshot(sources={"ideas": "older"})}
    )
    run(planned, threads=1)
    assert "the code has changed" in planned.result().error and not curve(planned.folder)


@pytest.mark.parametrize(
    ("words", "name", "damage"),
    [
        (TEACHER, record.MODEL, None),
        (TEACHER, record.MODEL, lambda data: data[:-9]),
        (TEACHER, record.MODEL, lambda data: data[:-4] + b"flip"),
        (TEACHER, record.MODEL_SPEC, lambda data: data[:-9]),
        (LABELS, record.DATASET, None),
        (LABELS, "shard-00000.safetensors", lambda data: data[:-9]),
    ],
)
def test_a_finished_run_that_is_damaged_is_named(tmp_path, words, name, damage):
    path = train(tmp_path, *words) / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(InputError, match=f"{name}.*delete the folder to train anew"):
        train(tmp_path, *words)


def test_other_games_are_played_without_training_again(tmp_path):
    folder = train(tmp_path, *TEACHER)
    model, first = (folder / record.MODEL).stat(), record.read_games(folder)["score"].tolist()
    assert train(tmp_path, *TEACHER, "eval.games=9") == folder
    assert (
        record.read_games(folder)["score"].tolist()[:4] == first
        and record.read_result(folder).evaluation["games"] == 9
    )
    assert (folder / record.MODEL).stat().st_mtime_ns == model.st_mtime_ns and len(
        record.read_info(folder).starts
    ) == 1
    assert job(tmp_path, *TEACHER).status() == "finished"
    assert record.read_games(folder, "1000000+4")["score"].tolist() == first


@pytest.mark.parametrize(
    ("words", "idle", "effective"),
    [
        (["+exp=runE"], "vecnormalize.clip=3", "vecnormalize.enabled=true"),
        (["+exp=runD"], "schedule.entropy=true", "schedule=linear"),
        (["+exp=runD", "+reward.score=0"], "+terms.score._target_=nowhere.term", "+reward.score=1"),
        (["+exp=runD"], "eval.first_seed=5", "seed=5"),
        (["+exp=runD", "steps=99"], "+exp=v3", "+exp=v2"),
        (["+exp=teacher"], "budget=smoke", "teacher.horizon=8"),
        (LABELS, "labels.play_depth=3", "labels.keep=1"),
        (STUDENT, "distill.dagger.rounds=9", "distill.dagger.share=0.1"),
        (
            [*STUDENT, "distill.loss.targets=hard"],
            "distill.loss.temperature=1",
            "optimiser.weight_decay=1",
        ),
    ],
)
def test_only_the_settings_in_use_identify_a_run(outputs, words, idle, effective):
    def identity(word):
        others = [each for each in words if each.partition("=")[0] != word.partition("=")[0]]
        planned = job(outputs, *others, word)
        return planned.settings, planned.code, planned.values["seed"]

    assert identity("notes=plain") == identity(idle) != identity(effective)


def test_an_input_is_known_by_its_content_however_it_is_named(tmp_path):
    teacher = train(tmp_path, "+exp=teacher")
    by_recipe = train(tmp_path, "+exp=labels")
    assert job(tmp_path, "+exp=labels", f"labels.teacher.agent={teacher}").folder == by_recipe
    edit(teacher / record.MODEL_SPEC, "16384", "8192")
    record_answers(teacher)
    assert train(tmp_path, "+exp=labels") != by_recipe


def test_an_edit_of_the_search_makes_the_dataset_again_but_not_the_teacher(project):
    def folders():
        command(
            "train", "+exp=labels", *QUIET, "steps=100", "+labels.teacher.agent.set.steps=20k", cwd=project
        )
        return sorted(path.name.partition("-")[0] for path in project.glob("outputs/runs/*-seed*"))

    assert folders() == ["labels", "teacher"]
    edit(project / "twenty48/search/expectimax.py", "(4096, 256,", "(2048, 256,")
    assert folders() == ["labels", "labels", "teacher"]


def test_a_moved_student_resumes_but_not_on_a_changed_input(tmp_path):
    student = train(tmp_path / "before", *STUDENT, "steps=512", "eval.times=1")
    interrupt(student)
    assert str(tmp_path) not in "".join((student / name).read_text() for name in (record.CONFIG, record.RUN))
    moved = (tmp_path / "before").rename(tmp_path / "after") / "runs" / student.name
    (dataset,) = moved.parent.glob("labels*")
    intact = shutil.copytree(dataset, tmp_path / "elsewhere")
    assert job(tmp_path, f"resume={moved}").values["distill"]["data"]["main"]["source"] == str(dataset)
    edit(dataset / record.DATASET, '"depth": 2', '"depth": 3')
    with pytest.raises(InputError, match=r"input distill\.data\.main\.source has changed"):
        plan(tmp_path, f"resume={moved}")
    assert train(tmp_path, f"resume={moved}", f"++distill.data.main.source={intact}") == moved


def test_training_time_leaves_out_compiling():
    began, wall = jit.clock(), time.monotonic()
    jit.kernel(lambda x: x + 1)(1)
    compiling = (time.monotonic() - wall) - (jit.clock() - began)
    assert compiling > 0.001
