"""A W&B workspace view for each study. Needs the `workspace` extra."""

import re

import numpy as np
import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from twenty48.game.settings import STANDARD
from twenty48.reports.arms import Arm, by_spec, group_arms, label_arms, varying_keys
from twenty48.reports.run import GREEDY_SCORE, STEP, TRAINING_SCORE, Run
from twenty48.reports.text import unused_name

_EVERY_LEARNER = {
    "Score": [GREEDY_SCORE, TRAINING_SCORE, "eval/score_mean", "speed"],
    "Tile rates": [f"play/tile_{2**exponent}" for exponent in range(3, 18)],
}
_GIF = "median_game"


def study_views(runs: list[Run], entity: str, project: str) -> dict[str, workspaces.Workspace]:
    """A view for each study or, outside any study, an `exp`. Each game gets its own."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if run.info and run.is_agent and not run.replaced:
            game = "" if run.trained_on == STANDARD else f" on {run.trained_on}"
            groups.setdefault((run.info.study or run.exp) + game, []).append(run)
    return {name: _view(name, members, entity, project) for name, members in sorted(groups.items())}


def _view(name: str, runs: list[Run], entity: str, project: str) -> workspaces.Workspace:
    arms = label_arms(group_arms(runs)[0])
    # The keys that tell arms apart in the report do so here too. W&B's config does not hold the code digest.
    keys = dict.fromkeys(key for arm in arms for key in arm.keys if key != "code")
    # A group's name is no key of the config, but the settings that it changes are.
    keys = dict.fromkeys(
        each for key in keys for each in varying_keys(arms) if f"{each}.".startswith(f"{key}.")
    )
    declared = [metric for spec, _ in by_spec(arms) for metric in spec.metrics.values()]
    logarithmic = {metric.key for metric in declared if metric.chart == "log"}
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=re.sub(r"[^\w -~]", "?", name),  # W&B refuses emoji
        sections=[
            workspaces.Section(
                name=title, panels=[_panel(key, key in logarithmic) for key in shown], is_open=True
            )
            for title, shown in _sections(arms).items()
        ],
        settings=workspaces.WorkspaceSettings(x_axis=STEP, max_runs=50),
        runset_settings=workspaces.RunsetSettings(
            # By id, because a run that studies share is in the group of only one of them.
            filters=f"Metric('ID') in {sorted({run.info.id for run in runs if run.info})!r}",
            groupby=[workspaces.Config(key) for key in ("exp", *keys)],
        ),
    )


def _sections(arms: list[Arm]) -> dict[str, list[str]]:
    """By title, the keys that some run has a value for."""
    runs = [run for arm in arms for run in arm.runs]
    logged = {key for run in runs for key, values in run.metrics.items() if np.nan_to_num(values).any()}
    logged.update(*(run.final_values for run in runs))
    wanted = dict(_EVERY_LEARNER)
    for spec, _ in by_spec(arms):
        for section in (*spec.figures.values(), *spec.tables.values()):
            wanted[unused_name(section.title, wanted)] = [spec.metrics[name].key for name in section.metrics]
    rest = logged.difference(*wanted.values())
    wanted[unused_name("Training", wanted)] = sorted(key for key in rest if key.startswith("train/"))
    sections = {title: [key for key in keys if key in logged] for title, keys in wanted.items()}
    return {title: keys for title, keys in sections.items() if keys} | {"Replays": [_GIF]}


def _panel(metric: str, is_log: bool) -> panels.MediaBrowser | panels.BarPlot | panels.LinePlot:
    if metric == _GIF:
        return panels.MediaBrowser(title=metric, media_keys=[metric])
    if metric.startswith(("eval/", "final/")) and metric != GREEDY_SCORE:  # these are single values
        return panels.BarPlot(
            title=metric, metrics=[metric], groupby_aggfunc="mean", groupby_rangefunc="minmax"
        )
    return panels.LinePlot(
        title=metric, x=STEP, y=[metric], log_y=is_log, groupby_aggfunc="mean", groupby_rangefunc="minmax"
    )
