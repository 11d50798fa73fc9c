"""The real client against a mock server."""

import itertools
import json
import os
import signal

import pytest

from tests.commands import command, finish, job, start, wait_for
from tests.runs.wandb_server import Server
from twenty48.storage import record
from twenty48.storage.upload import read_upload

RUN = ["+exp=teacher", "budget=smoke", "threads=1", "eval.times=1", "eval.games=3"]


@pytest.fixture
def server():
    with Server() as server:
        yield server
        server.shutdown()


@pytest.fixture
def user(server, tmp_path):
    """The options with which a logged-in user's commands run."""
    variables = {f"{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "CACHE", "DATA")}
    variables |= {"BASE_URL": server.url, "API_KEY": "a" * 40, "ERROR_REPORTING": "false"}
    others = {name: value for name, value in os.environ.items() if not name.startswith("WANDB_")}
    return {"cwd": tmp_path, "env": others | {f"WANDB_{name}": value for name, value in variables.items()}}


def whole(server, folder):
    """The server's run, which must have each of the folder's rows once, and its result."""
    upload = read_upload(folder)
    run = server.runs[upload.id]
    assert [row["global_step"] for row in run["history"]] == [
        row["global_step"] for row in record.read_metrics(folder)
    ]
    assert run["summary"]["eval/score_mean"] == record.read_result(folder).score_mean and upload.is_sent
    assert any(name.endswith(".gif") for name in server.files[upload.id])
    return run


def test_a_sweep_is_logged_with_its_factors_links_and_report(server, user, tmp_path):
    user["env"] |= {"WANDB_PROJECT": "mine", "WANDB_ENTITY": "lab", "WANDB_RUN_ID": "one"}
    (tmp_path / "conf/exp").mkdir(parents=True)
    (tmp_path / f"conf/exp/{'x' * 70}.yaml").write_text("defaults: [teacher]")
    words = [
        "-m",
        f"+exp={'x' * 70}",
        *RUN[1:],
        "steps=20k",
        "teacher.retry=0,0.5",
        "hydra/launcher=basic",
        "-cd",
        "conf",
    ]
    output = command("train", *words, **user)
    page = (tmp_path / "outputs/runs/report/report.html").read_text(encoding="utf-8")
    retries = set()
    for folder in tmp_path.glob("outputs/runs/x*"):
        run, url = whole(server, folder), read_upload(folder).url
        assert (run["entity"], run["project"], len(run["jobType"])) == ("lab", "mine", 64)
        assert url in output and f'href="{url}"' in page and record.MODEL not in server.files[run["name"]]
        retries.add(json.loads(run["config"])["factors"]["value"]["teacher_retry"])
    (report,) = (run for run in server.runs.values() if run["jobType"] == "report")
    assert retries == {0, 0.5} and report["summary"]["verdicts"][0]["verdict"] == "inconclusive"
    assert any("scores" in name for name in server.files[report["name"]]) and "warning" not in output
    assert "Sent 0 records" in command("sync", **user)


@pytest.mark.parametrize(
    ("refused", "status"),
    [
        (".*", 503),
        pytest.param("UpsertBucket", 409, marks=pytest.mark.soak),
        pytest.param("stream", 500, marks=pytest.mark.soak),
    ],
)
def test_what_a_server_misses_is_sent_once_by_sync_from_a_moved_folder(
    server, user, tmp_path, refused, status
):
    server.fault = lambda operation: status if refused in (".*", operation) else None
    hurried = user["env"] | {f"WANDB_{'FINISH' if refused == 'stream' else 'INIT'}_TIMEOUT": "2"}
    output = command("train", *RUN, "steps=20k", "tracker.weights=true", cwd=tmp_path, env=hurried)
    assert (refused == "stream") != any(tmp_path.glob("outputs/wandb/offline-run-*/*.wandb")), output
    assert "Mean score" in output and "python -m twenty48.sync" in output and "W&B did not get" in output
    server.fault = lambda operation: None
    (tmp_path / "outputs").rename(tmp_path / "moved")
    user["env"]["WANDB_MODE"] = "offline"  # which does not hold back sync
    assert "Sent 1 record." in command("sync", "runs=moved", **user)
    run = whole(server, next(tmp_path.glob("moved/runs/teacher*")))
    assert record.MODEL in server.files[run["name"]]


def test_a_run_that_is_limited_cut_off_and_resumed_has_each_row_once(server, user, tmp_path):
    calls = itertools.count()
    server.fault = lambda operation: 429 if operation == "UpsertBucket" and not next(calls) else None
    folder = job(tmp_path / "outputs", *RUN, "steps=2M").folder
    process = start("train", *RUN, "steps=2M", **user)
    wait_for(lambda: len(record.read_metrics(folder)) > 10 or process.poll() is not None)
    process.send_signal(signal.SIGTERM)
    finish(process, 130)
    (run,) = server.runs.values()
    assert 10 < len(run["history"]) == len(record.read_metrics(folder)) < 200
    run |= {"history": run["history"][:-5], "summary": run["history"][-6]}  # as if the last rows were lost
    command("train", *RUN, "steps=2M", **user)
    assert whole(server, folder) is run


def test_wandb_agents_run_gets_the_run_and_not_its_inputs_also_when_it_is_reused(server, user, tmp_path):
    (tmp_path / "params.yaml").write_text("steps: {value: 300}\n")
    for name in ("first", "again"):
        agent = {
            "RUN_ID": name,
            "SWEEP_ID": "s",
            "PROJECT": "p",
            "SWEEP_PARAM_PATH": str(tmp_path / "params.yaml"),
        }
        user["env"] |= {f"WANDB_{key}": value for key, value in agent.items()}
        command(
            "train", "+exp=labels", "budget=smoke", "+labels.teacher.agent.set.steps=20k", "steps=300", **user
        )
        assert (server.runs[name]["jobType"], server.runs[name]["sweep"]) == ("labels", "s")
        assert server.runs[name]["summary"]["final/rows"] >= 300
    assert len(server.runs) == 3


def test_an_id_that_is_taken_is_left_and_weights_can_follow_later(server, user, tmp_path):
    user["env"]["WANDB_RUN_ID"] = "mine"
    command("train", *RUN, "steps=20k", **user)
    command("train", *RUN, "steps=30k", "seed=7", **user)
    first, second = (whole(server, folder) for folder in sorted(tmp_path.glob("outputs/runs/teacher*")))
    assert (first["name"], first["displayName"], second["displayName"]) == (
        "mine",
        "teacher-seed0",
        "teacher-seed7",
    )
    command("train", *RUN, "steps=20k", "tracker.weights=true", **user)
    assert record.MODEL in server.files["mine"]


def test_nothing_that_was_made_with_wandb_disabled_is_sent(server, user):
    disabled = user | {"env": user["env"] | {"WANDB_MODE": "disabled", "WANDB_RUN_ID": "mine"}}
    command("train", *RUN, "steps=20k", **disabled)
    command("train", *RUN, "steps=20k", **disabled)
    command("train", "-m", *RUN, "steps=20k", **disabled)
    assert "Sent 0 records" in command("sync", **user) and not server.runs
