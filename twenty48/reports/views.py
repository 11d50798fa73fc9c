"""A W&B workspace view for each study. Needs the `workspace` extra."""

import re

import numpy as np
import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from twenty48.core.settings import flatten
from twenty48.reports.arms import group_arms, varying_keys
from twenty48.reports.folders import STEP, Run

# Section -> its metrics, shown if a run has them. Those under eval/ and final/ are single values.
SECTIONS = {
    "Score": ["play/score", "eval/score_mean", "speed"],
    "Tile rates": [f"play/tile_{2**exponent}" for exponent in range(9, 16)],
    "Critic health": ["train/explained_variance", "train/value_loss", "train/critic_grad_norm"],
    "Policy": [f"train/{name}" for name in ("entropy", "approx_kl", "actor_grad_norm")],
    "Agreement and calibration": [
        *("heldout/agreement", "heldout/confidence", "heldout/ece"),
        *("final/heldout/ece", "final/own/ece", "final/own/agreement"),
    ],
}
_GIF = "median_game"
_LOGARITHMIC = {"train/value_loss", "train/critic_grad_norm", "train/actor_grad_norm", "train/approx_kl"}


def study_views(runs: list[Run], entity: str, project: str) -> dict[str, workspaces.Workspace]:
    """A view for each study or, outside any study, an `exp`."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if run.score is not None or run.result.status != "finished":
            groups.setdefault(run.info.study or run.info.exp, []).append(run)
    return {name: _view(name, members, entity, project) for name, members in sorted(groups.items())}


def _view(name: str, runs: list[Run], entity: str, project: str) -> workspaces.Workspace:
    logged = {name for run in runs for name, values in run.metrics.items() if np.nan_to_num(values).any()}
    logged |= {
        name
        for run in runs
        for name in flatten({"eval": run.result.evaluation, "final": run.result.summary}, "/")
    }
    placed = {metric for metrics in SECTIONS.values() for metric in metrics}
    wanted = SECTIONS | {"Learning": sorted(name for name in logged - placed if name.startswith("train/"))}
    sections = {
        title: found for title, metrics in wanted.items() if (found := [m for m in metrics if m in logged])
    }
    arms = group_arms(runs)[0]
    # The keys that tell arms apart in the report do so here too. W&B's config does not hold the code digest.
    keys = dict.fromkeys(key for arm in arms for key in arm.keys if key != "code")
    # A group's name is no key of the config, but the settings that it changes are.
    keys = dict.fromkeys(
        each for key in keys for each in varying_keys(arms) if f"{each}.".startswith(f"{key}.")
    )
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
            # By id, because a run that studies share is in the group of only one of them.
            filters=f"Metric('ID') in {sorted({run.info.id for run in runs})!r}",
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
