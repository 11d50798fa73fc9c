"""`python -m twenty48.workspace`: save a W&B view for each study."""

from twenty48.commands.cli import command
from twenty48.commands.workspace import WorkspaceSettings, save_views

if __name__ == "__main__":
    command("workspace", WorkspaceSettings, save_views)
