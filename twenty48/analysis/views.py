"""A W&B workspace view for each study. Needs the `workspace` extra."""

import re

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from twenty48.analysis.arms import group_arms
from twenty48.analysis.folders import STEP, Run

# Section -> its metrics. Those that start with eval/ or final/ are single values in a run's summary.
_PLAY = {"Score": ["play/score", "eval/score_mean", "speed"]}
_HIGH_TILES = {"Tile rates": [f"play/tile_{tile}" for tile in (2048, 4096, 8192, 16384, 32768)]}
SECTIONS = {
    "ppo": _PLAY
    | {
        "Tile rates": [f"play/tile_{tile}" for tile in (512, 1024, 2048, 4096)],
        "Critic health": ["train/explained_variance", "train/value_loss", "train/critic_grad_norm"],
        "Policy": [f"train/{name}" for name in ("entropy", "approx_kl", "actor_grad_norm", "learning_rate")],
    },
    "teacher": _PLAY | _HIGH_TILES | {"Learning": ["train/td_error", "train/learning_rate"]},
    "distill": {
        "Play beside agreement and calibration": ["play/score", "heldout/agreement", "heldout/ece"],
        "At the end": ["eval/score_mean", "final/heldout/ece", "final/own/ece", "final/own/agreement"],
        **_HIGH_TILES,
        "Learning": ["train/loss", "heldout/confidence", "train/learning_rate", "speed"],
    },
}
_GIF = "median_game"
_LOGARITHMIC = {"train/value_loss", "train/critic_grad_norm", "train/actor_grad_norm", "train/approx_kl"}


def study_views(runs: list[Run], entity: str, project: str) -> dict[str, workspaces.Workspace]:
    """A view for each W&B group: a study or, outside any study, an `exp`."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if run.info.settings.get("learner") in SECTIONS:
            groups.setdefault(run.info.study or run.info.exp, []).append(run)
    return {name: _view(name, members, entity, project) for name, members in sorted(groups.items())}


def _view(name: str, runs: list[Run], entity: str, project: str) -> workspaces.Workspace:
    sections: dict[str, list[str]] = {}
    for learner in sorted({run.info.settings["learner"] for run in runs}):
        for title, metrics in SECTIONS[learner].items():
            sections[title] = list(dict.fromkeys(sections.get(title, []) + metrics))
    # The keys that tell arms apart in the report do so here too. W&B's config does not hold the code digest.
    keys = dict.fromkeys(key for arm in group_arms(runs)[0] for key in arm.keys if key != "code")
    sections["Replays"] = [_GIF]
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=re.sub(r"[^\w -~]", "?", name),  # W&B refuses emoji
        sections=[
            workspaces.Section(name=title, panels=[_panel(metric) for metric in metrics], is_open=True)
            for title, metrics in sections.items()
        ],
        settings=workspaces.WorkspaceSettings(x_axis=STEP, max_runs=50),
        runset_settings=workspaces.RunsetSettings(
            filters=f"Metric('Group') == {name!r}",  # the library's own quoting breaks on apostrophes
            groupby=[workspaces.Config(key) for key in ("exp", *keys)],
        ),
    )


def _panel(metric: str) -> panels.MediaBrowser | panels.BarPlot | panels.LinePlot:
    if metric == _GIF:
        return panels.MediaBrowser(title=metric, media_keys=[metric])
    if metric.startswith(("eval/", "final/")):
        return panels.BarPlot(
            title=metric, metrics=[metric], groupby_aggfunc="mean", groupby_rangefunc="minmax"
        )
    return panels.LinePlot(
        title=metric,
        x=STEP,
        y=[metric],
        log_y=metric in _LOGARITHMIC,
        groupby_aggfunc="mean",
        groupby_rangefunc="minmax",
    )
