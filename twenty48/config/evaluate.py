"""Settings of the evaluate command."""

from pathlib import Path

from twenty48.config.base import Fraction, Settings, Text, Whole
from twenty48.config.run import Games, Threads
from twenty48.config.teacher import Depth


class EvaluateSettings(Settings):
    agent: Text
    games: Games
    first_seed: Whole
    depth: Depth | None
    cutoff: Fraction | None
    threads: Threads | None
    device: Text
    out: Path | None
