"""Show the runs in a folder: `python -m twenty48.status`."""

from twenty48.commands.cli import command
from twenty48.commands.status import StatusSettings, status

if __name__ == "__main__":
    command("status", StatusSettings, status)
