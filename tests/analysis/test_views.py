"""W&B views are built and serialised here. Nothing talks to a server."""

import json
import os
import subprocess
import sys

import pytest

from tests.analysis.made_up import write_run
from twenty48.analysis.folders import read_runs
from twenty48.analysis.views import study_views
from twenty48.config.workspace import WorkspaceSettings
from twenty48.errors import InputError
from twenty48.runs.job import flatten
from twenty48.workspace import save_views

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # inside wandb-workspaces


def sent(view):
    """What `save` would send."""
    return json.loads(view._to_model().spec.model_dump_json(by_alias=True))["section"]


def test_each_panel_names_something_that_real_runs_log(tmp_path):
    environment = os.environ | {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    for arm in (["+exp=runD"], ["+exp=student", "tracker=none"]):  # the student brings its teacher
        command = [sys.executable, "-m", "twenty48.train", *arm, "budget=smoke", f"output_dir={tmp_path}"]
        subprocess.run(command, env=environment, check=True)
    (gif,) = tmp_path.glob("wandb/offline-run-*/files/media/videos/*.gif")
    runs = {run.info.exp: run for run in read_runs([tmp_path])[0]}
    views = study_views(list(runs.values()), "team", "project")
    assert views.keys() == {"runD", "student", "teacher"}
    for name, view in views.items():
        result = runs[name].result
        logged = {*runs[name].metrics, *flatten({"eval": result.evaluation, "final": result.summary}, "/")}
        for section in sent(view)["panelBankConfig"]["sections"]:
            for config in (panel["config"] for panel in section["panels"]):
                if config.get("mediaKeys"):
                    assert gif.name.startswith(config["mediaKeys"][0])
                else:
                    assert {config["metrics"][0], config.get("xAxis", "global_step")} <= logged


def test_a_view_holds_one_study_grouped_by_arm(tmp_path):
    for weight in (1, 2):
        write_run(tmp_path, "runD", 0, 1, settings={"reward.empty": weight}, study="it's 🎲")
    write_run(tmp_path, "runE", 0, 1, study="another")
    (run_set,) = sent(study_views(read_runs([tmp_path])[0], "team", "project")["it's 🎲"])["runSets"]
    (only,) = run_set["filters"]["filters"]
    assert (only["key"]["name"], only["value"]) == ("group", "it's 🎲")
    assert [key["name"] for key in run_set["grouping"]] == ["exp.value", "reward.value.empty"]


def test_offline_the_command_lists_views_but_saves_none(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WANDB_MODE", "offline")
    write_run(tmp_path, "runD", 0, 1, study="mine")
    settings = {"runs": tmp_path, "entity": None, "project": "twenty48"}
    save_views(WorkspaceSettings(**settings, dry_run=True))
    assert "mine, grouped by exp" in capsys.readouterr().out
    with pytest.raises(InputError, match="wandb login"):
        save_views(WorkspaceSettings(**settings, dry_run=False))
