"""Play games with an agent: `python -m twenty48.evaluate agent=PATH_OR_NAME games=1000`."""

from twenty48.commands.cli import command
from twenty48.commands.evaluate import EvaluateSettings, evaluate

if __name__ == "__main__":
    command("evaluate", EvaluateSettings, evaluate)
