"""Play games with an agent: `python -m twenty48.evaluate agent=PATH_OR_NAME games=1000`."""

import sys
import time

from twenty48.cli import command
from twenty48.config.evaluate import EvaluateSettings
from twenty48.errors import InputError


def evaluate(settings: EvaluateSettings) -> None:
    import numpy as np
    from rich.console import Console
    from rich.progress import Progress

    from twenty48 import interrupt, record
    from twenty48.evaluation.games import play_games
    from twenty48.evaluation.loading import load_agent
    from twenty48.evaluation.scores import describe, summarise, write_games
    from twenty48.game.jit import set_threads
    from twenty48.nets.devices import check_device

    out = settings.out and settings.out.expanduser()
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"out={out}: give a file in a folder that exists")
    if out and out.exists() and (out.parent / record.RUN).exists():
        raise InputError(f"out={out} belongs to a run, which is never overwritten")
    check_device(settings.device)
    agent = load_agent(settings.agent, depth=settings.depth, cutoff=settings.cutoff, device=settings.device)
    if settings.threads:
        set_threads(settings.threads)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(settings.threads)

    interrupt.listen()
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("games", total=settings.games)
        began = time.monotonic()
        seeds = settings.first_seed + np.arange(settings.games)
        games = play_games(agent, seeds, watch=lambda turn: progress.advance(task, turn.over.sum()))
    print(describe(summarise(games)))
    print(f"Speed: {games.moves.sum() / (time.monotonic() - began):,.0f} moves a second")
    if out:
        write_games(out, games)


if __name__ == "__main__":
    command("evaluate", EvaluateSettings, evaluate)
