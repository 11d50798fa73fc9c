"""Saving a W&B view for each study."""

from importlib.util import find_spec

from twenty48.core.errors import InputError
from twenty48.core.settings import Folders, Settings, Text


class WorkspaceSettings(Settings):
    runs: Folders
    entity: Text | None
    project: Text | None
    dry_run: bool


def save_views(settings: WorkspaceSettings) -> None:
    if not find_spec("wandb_workspaces"):
        raise InputError('this needs the workspace extra: pip install ".[workspace]" in a clone')
    import wandb

    from twenty48.reports.folders import read_runs
    from twenty48.reports.text import plain
    from twenty48.reports.views import study_views
    from twenty48.runs.wandb_session import DEFAULT_PROJECT, destination, wandb_mode

    runs, _ = read_runs(settings.runs)
    where = destination(settings.project, settings.entity)
    project = where["project"] or DEFAULT_PROJECT
    if settings.dry_run:
        for name, view in study_views(runs, "", project).items():
            print(plain(f"{name}, grouped by {', '.join(key.name for key in view.runset_settings.groupby)}"))
            for section in view.sections:
                print(f"  {section.name}: {', '.join(panel.title for panel in section.panels)}")
        return
    if wandb_mode("auto") != "online":
        raise InputError("W&B is offline: run `wandb login` first, or see the views with dry_run=true")
    try:
        if not (entity := where["entity"] or wandb.Api().default_entity):
            raise InputError("your W&B account has no default entity: give entity=NAME")
        for name, view in study_views(runs, entity, project).items():
            print(plain(f"{name}: {view.save().url}"))
    except wandb.Error as error:
        raise InputError(f"W&B did not save the view: {error}") from None
