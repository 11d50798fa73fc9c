"""`start_from` takes another run's weights."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

import twenty48
from tests.commands import job, plan, train
from twenty48.core.answers import fixed_boards
from twenty48.core.errors import InputError
from twenty48.game.batch import legal_moves
from twenty48.learners.base import checked_config
from twenty48.networks.agent import NetworkAgent
from twenty48.storage import record

SAVED = Path(__file__).parents[1] / "runs/stored/0.4.0/runs"
RUN_D, BEST, STUDENT, LABELS, TEACHER = (
    next(SAVED.glob(f"{name}*")) for name in ("runD-seed0", "best", "student", "labels", "teacher-*-5160")
)
PLAIN = "network.hidden=[2] network.levels=false network.gains=false"
DISTILL = f"+exp=student distill.teacher.agent={TEACHER} distill.data.main.source={LABELS}"
BOARDS = fixed_boards(largest=10)


def learner(folder, words):
    planned = job(folder, *words.split())
    config = checked_config(planned.values)
    return config.learner.factory(config, folder)


def assert_plays_as(agent, source):
    found, expected = (
        each.preferences(BOARDS)[legal_moves(BOARDS)] for each in (agent, twenty48.load(source))
    )
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("source", "words"), [(BEST, "network.hidden=[2] network.levels=false"), (STUDENT, PLAIN)]
)
def test_ppo_and_a_student_begin_by_playing_as_either_did(tmp_path, source, words):
    assert_plays_as(NetworkAgent(learner(tmp_path, f"+exp=best {words} start_from={source}").network), source)
    words = f"{DISTILL} network=afterstate distill.symmetry=none {words} start_from={source}"
    assert_plays_as(learner(tmp_path, f"{words} network.canonical=true").agent, source)


def test_a_student_keeps_the_value_levels_of_a_student(tmp_path):
    run = learner(tmp_path, f"{DISTILL} network.hidden=[2] distill.loss.value_weight=0 start_from={STUDENT}")
    assert run.student.levels.equal(twenty48.load(STUDENT).student.levels)
    assert run.student.levels.std() > 0


def test_the_weights_are_part_of_the_runs_identity_and_a_recipe_follows_the_seed(tmp_path):
    words = ["+exp=runD", "steps=64", "eval.games=1", "seed=4"]
    request = plan(tmp_path, *words, "start_from={make:['+exp=runD','budget=smoke','eval.games=1']}")
    assert request.needs["start_from",].config.seed == 4
    first, other = train(tmp_path, *words), train(tmp_path, *words, "seed=5")
    copy = shutil.copytree(first, tmp_path / "copy")
    folders = [job(tmp_path, *words, f"start_from={source}").folder for source in (first, copy, other)]
    assert first != folders[0] == folders[1] != folders[2]


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (f"+exp=runD start_from={RUN_D}", "another shape: it has network.channels=2 network.features=4"),
        (f"+exp=best start_from={STUDENT}", r"it has network.hidden=\[2\] network.gains=false"),
        (f"+exp=runD start_from={BEST}", "its network is AfterstateNetwork, and this one is ConvNetwork"),
        (f"+exp=best {PLAIN} network.canonical=false start_from={STUDENT}", "set network.canonical=true"),
        (f"+exp=best game=2x3 start_from={BEST}", "its game is 4x4, and this one is 2x3"),
        (f"+exp=teacher game=2x3 start_from={TEACHER}", "has tables for 4x4"),
        (f"+exp=runD start_from={TEACHER}", "holds no neural network"),
        (f"+exp=runD start_from={LABELS}", "holds no model"),
        ("+exp=runD start_from={make:['+exp=best']}", "another shape"),
        ("+exp=runD start_from={make:['+exp=teacher_small']}", "trains no neural network"),
        (f"+exp=teacher start_from={RUN_D}", "no n-tuple network"),
        ("+exp=teacher start_from={make:['+exp=runD']}", "no n-tuple network"),
        ("+exp=teacher teacher.tuples=['01'] start_from={make:['+exp=teacher']}", "add the tuple 012456"),
        (f"{DISTILL} distill.start_from={STUDENT}", "distill.start_from is gone: use start_from"),
        (f"+exp=labels +start_from={STUDENT}", "unknown key start_from"),
    ],
)
def test_weights_that_do_not_fit_are_refused_before_anything_trains(tmp_path, words, fault):
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, *words.split())


def test_a_teacher_begins_with_the_values_of_one_with_fewer_tuples_and_stages(tmp_path):
    words = "+exp=teacher steps=20k eval.games=1"
    source = train(tmp_path, *words.split(), *_tables("'012','45','01/8'", "{tile:64,start:0.5}"))
    larger = " ".join(_tables("'89','45','012'", "{tile:64,start:0.9},{tile:256,start:1}"))
    run = learner(tmp_path, f"{words} {larger} start_from={source}")
    run.steps = run.config.steps
    run._promote()
    run.save()
    assert_plays_as(twenty48.load(tmp_path), source)
    for word, fault in [("teacher.baseline_rate=0", "has a baseline"), ("teacher.stages=[]", "has stages")]:
        with pytest.raises(InputError, match=fault):
            plan(
                tmp_path,
                *f"{words} {larger.split()[0]} {larger.split()[1]} {word}".split(),
                f"start_from={source}",
            )


def _tables(tuples, stages):
    return f"teacher.tuples=[{tuples}]", f"teacher.stages=[{stages}]"


def test_a_student_of_release_0_4_0_that_started_from_another_resumes(tmp_path):
    runs = shutil.copytree(SAVED, tmp_path / "runs")
    folder = shutil.copytree(STUDENT, runs / "second-seed0-0")
    (folder / record.CHECKPOINT).write_bytes(lzma.decompress(next(folder.glob("*.xz")).read_bytes()))
    config, info = folder / record.CONFIG, json.loads((folder / record.RUN).read_text())
    config.write_text(config.read_text().replace("start_from: null", f"start_from: ../{STUDENT.name}"))
    info["settings"]["distill.start_from"] = "model@"
    info["inputs"]["distill.start_from"] = {"content": "model@"}
    (folder / record.RUN).write_text(json.dumps(info))
    longer = record.read_info(train(tmp_path, f"resume={folder}", "steps=96"))
    assert longer.settings["start_from"] == longer.inputs["start_from"].content == "model@"
    assert "distill.start_from" not in longer.settings | longer.inputs
