import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import twenty48
from tests import reference
from tests.commands import train
from twenty48.core.errors import InputError
from twenty48.data.dataset import Dataset
from twenty48.storage import record
from twenty48.storage.files import read_arrays

STORED = Path(__file__).parent / "stored"
MODELS = sorted(path.parent for path in STORED.glob(f"format*/*/{record.MODEL}"))


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("format*/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_stored_runs_still_open_whole_and_can_be_extended(folder, tmp_path):
    """These were saved by released code. Never regenerate them: add a folder for a new format."""
    result = record.read_result(folder)
    assert record.read_metrics(folder)[-1]["global_step"] == result.steps
    if result.score_mean is None:
        assert Dataset(folder).training_rows(np.arange(5)).boards.any()
    else:
        assert record.read_games(folder)["score"].mean() == result.score_mean
        expected = json.loads((folder / "preferences.json").read_text())
        boards = np.array(expected["boards"], np.uint8)
        np.testing.assert_allclose(
            twenty48.load(folder).preferences(boards), expected["preferences"], atol=1e-3
        )
    settings = record.read_info(folder).settings
    assert not settings.keys() & {"network.kind", "schedule.shape", "optimiser.name", "distill.name"}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(shutil.copytree(folder.parent, tmp_path / "copy"))
        longer = train(tmp_path, f"resume={folder.name}", f"steps={2 * result.steps}")
    assert record.read_info(longer).starts[-1].from_step == result.steps
    if result.score_mean is not None:
        assert twenty48.results(folder).runs["score_mean"].tolist() == [result.score_mean]


@pytest.mark.parametrize(("version", "relative", "share"), [(1, False, 0), (2, True, 0.003)])
def test_an_extended_student_keeps_the_meaning_of_its_value_head(
    version, relative, share, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(STORED / f"format{version}", tmp_path / "copy"))
    before = twenty48.load("./student").student.spec
    after = twenty48.load(train(tmp_path, "resume=student", "steps=128")).student.spec
    assert (before.relative_values, before.logit_share) == (relative, share)
    assert (after.relative_values, after.logit_share * relative) == (relative, share)


def test_a_stopped_study_of_0_3_0_reports_and_resumes_wherever_it_lies(tmp_path):
    outputs = shutil.copytree(STORED / "0.3.0", tmp_path / "moved")
    (student,) = outputs.glob("demo/small-*")
    assert twenty48.results(outputs / "demo").comparison().context.question == "Does it open?"
    assert train(outputs, f"resume={student}") == student
    assert record.read_info(student).starts[-1].from_step == 1024
    # What 0.3.0 itself reaches without a stop.
    assert record.read_metrics(student)[-2]["train/loss"] == pytest.approx(1.5694, rel=1e-3)
    assert twenty48.results(outputs).runs["exp"].tolist() == ["small", "teacher"]


def test_a_format_1_student_searches_as_it_did():
    board = np.array([[[9, 9, 3, 1], [2, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]], np.uint8)
    found = twenty48.load(STORED / "format1/student", depth=2).preferences(board)
    np.testing.assert_allclose(found, [[100_300.43, 100_479.36, 100_142.18, 100_301.18]], atol=0.1)


def test_a_sample_of_every_kind_is_stored():
    assert {path.name for path in (STORED / "format1").iterdir()} == {
        "ppo",
        "teacher",
        "labels",
        "student",
        "transformer",
    }


@pytest.fixture(params=MODELS, ids=lambda path: f"{path.parent.name}-{path.name}")
def model(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "model")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_cut_off_or_foreign_model_is_refused_by_name_and_runs_no_code(model, tmp_path):
    weights = model / record.MODEL
    for content in (weights.read_bytes()[:-9], b"", pickle.dumps(Trap(tmp_path / "ran")), b"\xff" * 99):
        weights.write_bytes(content)
        with pytest.raises(InputError, match=r"model\.safetensors is cut off"):
            twenty48.load(model)
    save_file({"weight": np.zeros(3)}, weights)
    with pytest.raises(InputError, match=r"model\.safetensors is not a twenty48 model"):
        twenty48.load(model)
    assert not (tmp_path / "ran").exists()


def test_a_description_is_only_data(model):
    path = model / record.MODEL_SPEC
    original = json.loads(path.read_text())
    for change, fault in [
        ({"format": 99}, "format 99, newer"),
        ({"kind": "os:system"}, "damaged"),
        ({"format": 4, "_target_": "os.system"}, "needs the module 'os'"),
        ({"format": 4, "_target_": "twenty48.storage.files.write_text"}, "which is no part"),
        ({"spec": original["spec"] | {"_target_": "os.getcwd"}}, "needs the module 'os'"),
        ({"spec": None}, "damaged"),
    ]:
        path.write_text(json.dumps(original | change))
        with pytest.raises(InputError, match=fault):
            twenty48.load(model)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("student", {"network": {"kind": "afterstate", "widths": [10**9]}}),
        ("student", {"network": {"kind": "afterstate", "widths": [8192] * 16}}),
        ("teacher", {"tuples": ["01234567"] * 64}),
    ],
)
def test_absurd_sizes_are_refused(tmp_path, name, change):
    path = shutil.copytree(STORED / "format1" / name, tmp_path / name) / record.MODEL_SPEC
    description = json.loads(path.read_text())
    path.write_text(json.dumps(description | {"spec": description["spec"] | change}))
    with pytest.raises(InputError, match=r"do not fit|8192|make it smaller"):
        twenty48.load(path.parent)


def test_a_damaged_checkpoint_is_named_and_kept(tmp_path):
    folder = train(tmp_path, "+exp=teacher", "steps=20k")
    (folder / record.RESULT).write_text(
        (folder / record.RESULT).read_text().replace("finished", "interrupted")
    )
    (folder / record.CHECKPOINT).write_bytes(b"cut")
    train(tmp_path, "+exp=teacher", "steps=20k", status="failed")
    assert f"{record.CHECKPOINT} is cut off" in record.read_result(folder).error
    assert len(record.read_metrics(folder)) == 210


def test_models_are_mapped_and_not_copied():
    weights = read_arrays(STORED / "format1/teacher" / record.MODEL, "model")[0]["weights"]
    assert not weights.flags.owndata and not weights.flags.writeable
    assert twenty48.load(STORED / "format1/teacher").act(reference.playable_boards(5)).max() < 4


def test_a_million_tables_are_refused_unread(model):
    path = model / record.MODEL_SPEC
    path.write_text(json.dumps(json.loads(path.read_text()) | {"tables": ["a"] * 10**6}))
    with pytest.raises(InputError, match="too large"):
        twenty48.load(model)


@pytest.mark.parametrize("name", [record.MODEL_SPEC, record.MODEL])
@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")], ids=["pipe", "device"]
)
def test_a_pipe_or_a_device_is_refused(model, name, make):
    (model / name).unlink()
    make(model / name)
    with pytest.raises(InputError, match=f"{name} is not a regular file"):
        twenty48.load(model)
