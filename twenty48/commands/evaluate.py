"""Playing an agent's games, and summing them up."""

import sys
import time
from pathlib import Path
from typing import Any

from twenty48.commands.agent import AgentSettings
from twenty48.core.errors import InputError
from twenty48.core.settings import FilePath, Fraction, GameCount, Text, Threads, Whole
from twenty48.core.trust import trusting
from twenty48.networks.kernels import use_kernels
from twenty48.storage import record


class EvaluateSettings(AgentSettings):
    games: GameCount
    first_seed: Whole
    judge: Text | dict[str, Any] | None = "auto"
    cutoff: Fraction | None
    threads: Threads | None
    out: FilePath | None
    kernels: bool = True


def evaluate(settings: EvaluateSettings) -> None:
    import numpy as np
    from rich.console import Console
    from rich.progress import Progress

    from twenty48.core import interrupt
    from twenty48.evaluation.games import Timestep, play_games
    from twenty48.evaluation.judge import Regrets, chosen_judge, load_judge
    from twenty48.evaluation.judgement_text import describe_judgement
    from twenty48.evaluation.scores import describe, summarise, write_games
    from twenty48.game.jit import get_threads, set_threads
    from twenty48.game.settings import STANDARD

    out = settings.out
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"out={out}: give a file in a folder that exists")
    if out and out.exists() and (out.parent / record.RUN).exists():
        raise InputError(f"out={out} belongs to a run, which is never overwritten")
    if out and out.is_file() and not _holds_games(out):
        raise InputError(f"out={out} exists, and is no file of games: move it, or choose another name")
    use_kernels(settings.kernels)
    set_threads(threads := settings.threads or get_threads())
    agent = settings.load(cutoff=settings.cutoff)
    game, seeds = agent.game_to_play(settings.game), settings.first_seed + np.arange(settings.games)
    regrets = None
    if judge := chosen_judge(settings.judge, game):
        with trusting(settings.trusted):
            regrets = Regrets(load_judge(judge, game, settings.device, settings.config_dirs), seeds)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
    elif not settings.kernels:
        raise InputError("kernels=false is for agents with a network, and this one has none")

    console = Console(stderr=True)
    with (
        interrupt.listening(),
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        task = progress.add_task("games", total=settings.games)

        def watch(timestep: Timestep) -> None:
            progress.advance(task, timestep.over.sum())
            if regrets:
                regrets.watch(timestep)

        began = time.monotonic()
        games = play_games(agent, seeds, game=game, watch=watch)
    if (own := agent.game or game) != game:
        print(f"Game: {game}. The agent was made for {own}.")
    elif game != STANDARD:
        print(f"Game: {game}")
    print(describe(summarise(games, game)))
    speed = games.moves.sum() / (time.monotonic() - began)
    print(f"Speed: {speed:,.0f} moves a second{', with the judge' if regrets else ''}")
    if regrets:
        print(f"\n{describe_judgement(regrets.summary(games), regrets.judgement(games))}")
    if out:
        write_games(out, games)


def _holds_games(path: Path) -> bool:
    """An empty file, as mktemp makes, has nothing to lose either."""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(100) in ("", ",".join(record.GAME_COLUMNS) + "\n")
