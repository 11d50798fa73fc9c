"""`python -m twenty48.play`: watch an agent, play with its hints, or replay an evaluation game."""

from twenty48.commands.cli import command
from twenty48.commands.play import PlaySettings, play

if __name__ == "__main__":
    command("play", PlaySettings, play)
