"""Send W&B all that it lacks: `python -m twenty48.sync runs=outputs`."""

from twenty48.commands.cli import command
from twenty48.commands.sync import SyncSettings, sync

if __name__ == "__main__":
    command("sync", SyncSettings, sync)
