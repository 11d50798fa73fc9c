"""W&B views are built and serialised here. Nothing talks to a server."""

import json

import pytest

from tests.commands import train
from tests.reports.made_up import write_run
from twenty48.commands.workspace import WorkspaceSettings, save_views
from twenty48.core.errors import InputError
from twenty48.core.settings import flatten
from twenty48.reports.folders import read_runs
from twenty48.reports.views import study_views
from twenty48.storage.record import read_result

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # inside wandb-workspaces


def sent(view):
    """What `save` would send."""
    return json.loads(view._to_model().spec.model_dump_json(by_alias=True))["section"]


def test_each_panel_names_something_that_real_runs_log(tmp_path, outputs):
    folders = [train(tmp_path, "+exp=runD", "tracker=wandb")]
    folders += [train(outputs, "+exp=student")]
    folders += outputs.glob("*/teacher-*")  # the student's
    (gif,) = tmp_path.glob("wandb/offline-run-*/files/media/videos/*.gif")
    runs = {run.info.exp: run for run in read_runs(folders)[0]}
    assert runs.keys() == {"runD", "student", "teacher"}
    for name in runs:
        (view,) = study_views([runs[name]], "team", "project").values()
        result = read_result(runs[name].folder)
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
    assert (only["key"]["name"], only["op"], only["value"]) == ("name", "IN", ["run0", "run1"])
    assert [key["name"] for key in run_set["grouping"]] == ["exp.value", "reward.value.empty"]


def test_offline_the_command_lists_views_but_saves_none(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WANDB_MODE", "offline")
    write_run(tmp_path, "runD", 0, 1, study="mine")
    settings = {"runs": tmp_path, "entity": None, "project": "twenty48"}
    save_views(WorkspaceSettings(**settings, dry_run=True))
    assert "mine, grouped by exp" in capsys.readouterr().out
    with pytest.raises(InputError, match="wandb login"):
        save_views(WorkspaceSettings(**settings, dry_run=False))
