import json
import shutil
import signal
import subprocess
import sys

import pytest
import wandb
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.commands import command, finish, interrupt, job, start, train, wait_for
from twenty48.core.interrupt import Interrupted
from twenty48.storage import record


def logged(segment):
    """The records of an offline run."""
    done = subprocess.run(
        [sys.executable, "-m", "wandb", "leet", "inspect", "--json", segment],
        capture_output=True,
        text=True,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def of_kind(records, kind):
    return [entry[kind] for entry in records if entry["type"] == kind]


def test_a_stopped_and_resumed_run_is_one_wandb_run_with_every_row_once(tmp_path):
    arguments = ["+exp=teacher", "budget=smoke", "threads=1", "steps=2M", f"output_dir={tmp_path}"]
    folder = job(tmp_path, "+exp=teacher", "steps=2M").folder
    process = start("train", *arguments)
    wait_for(lambda: record.read_metrics(folder))
    process.send_signal(signal.SIGTERM)
    finish(process, 130)
    assert f"wandb leet {tmp_path / 'wandb'}" in command("train", *arguments)

    segments = sorted((tmp_path / "wandb").glob(f"offline-run-*-{record.read_info(folder).id}"))
    records = [entry for segment in segments for entry in logged(segment)]
    assert len(segments) == 2
    rows = [history["item"] for history in of_kind(records, "history")]
    assert [row["global_step"] for row in rows] == [row["global_step"] for row in record.read_metrics(folder)]
    run = of_kind(records, "run")[-1]
    assert (run["run_group"], run["job_type"]) == ("teacher", "teacher")
    assert run["config"]["update"]["teacher"]["horizon"] == 64
    summary = {key: value for entry in of_kind(records, "summary") for key, value in entry["update"].items()}
    assert summary["eval/score_mean"] == record.read_result(folder).score_mean and "median_game" in str(
        summary
    )
    assert record.MODEL not in json.dumps(records)


@pytest.mark.parametrize("broken", ["init", "log"])
def test_a_wandb_failure_costs_nothing(tmp_path, monkeypatch, capsys, broken):
    class Failing:
        def define_metric(self, *_, **__):
            pass

    def init(**_):
        if broken == "init":
            raise wandb.errors.CommError("no route")
        return Failing()

    monkeypatch.setattr(wandb, "init", init)
    folder = train(tmp_path, "+exp=teacher", "tracker=wandb", "steps=20k")
    assert (
        len(record.read_metrics(folder)) == 210 and capsys.readouterr().err.count("the tracker failed") == 1
    )


def test_tensorboard_gets_the_rows_and_the_evaluation(tmp_path):
    folder = train(tmp_path, "+exp=teacher", "tracker=tensorboard", "steps=20k")
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("train/td_error")] == list(range(100, 20_001, 100))
    assert events.Scalars("eval/score_mean")[0].value == pytest.approx(record.read_result(folder).score_mean)


def test_a_stop_during_the_replay_leaves_the_run_finished(tmp_path, monkeypatch):
    def stopped(*_):
        raise Interrupted

    monkeypatch.setattr("twenty48.evaluation.replay.write_median_gif", stopped)
    folder = train(tmp_path, "+exp=teacher", "tracker=wandb", "steps=20k")
    assert record.read_result(folder).score_mean


def test_tensorboard_gets_an_extension_whole_and_each_row_once_after_a_kill(tmp_path):
    first = train(tmp_path, "+exp=teacher", "tracker=tensorboard", "steps=20k")
    folder = train(tmp_path, f"resume={first}", "tracker=tensorboard", "steps=40k")
    interrupt(folder)
    shutil.copy(first / record.CHECKPOINT, folder)  # as if the kill came before any later checkpoint
    train(tmp_path, f"resume={folder}", "tracker=tensorboard")
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("train/td_error")] == [
        row["global_step"] for row in record.read_metrics(folder) if "train/td_error" in row
    ]
