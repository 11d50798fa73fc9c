"""Settings of `twenty48.workspace`."""

from twenty48.config.base import Settings, Text
from twenty48.config.report import Folders


class WorkspaceSettings(Settings):
    runs: Folders
    entity: Text | None
    project: Text
    dry_run: bool
