"""List the runs and checkpoints that nothing needs, or delete them: `python -m twenty48.clean`."""

from twenty48.commands.clean import CleanSettings, clean
from twenty48.commands.cli import command

if __name__ == "__main__":
    command("clean", CleanSettings, clean)
