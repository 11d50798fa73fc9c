"""Watching an agent, playing with its hints, and replaying an evaluation game."""

import math
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from twenty48.commands.agent import AgentSettings
from twenty48.core.errors import InputError
from twenty48.core.settings import Positive, Text, Whole
from twenty48.game.settings import Game

if TYPE_CHECKING:
    from twenty48.evaluation.agent import Agent
    from twenty48.evaluation.replay import Replay


def _one_fault(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    try:
        return check(value)
    except ValidationError:
        raise ValueError("should be a whole number from 0, median, best or worst") from None


class PlaySettings(AgentSettings):
    human: bool
    seed: Annotated[Whole | Literal["median", "best", "worst"] | None, WrapValidator(_one_fault)]
    board: Text | None
    speed: Positive
    moves: Whole | None
    gif: Text | None


def play(settings: PlaySettings) -> None:
    from twenty48.commands.terminal import keys
    from twenty48.commands.terminal.controls import interact
    from twenty48.commands.terminal.match import Match
    from twenty48.commands.terminal.positions import parse_board
    from twenty48.commands.terminal.screen import advice_text
    from twenty48.evaluation.replay import one_thread, write_gif
    from twenty48.game.render import board_text
    from twenty48.reports.text import counted

    gif = Path(settings.gif).expanduser() if settings.gif else None
    if gif and (gif.suffix.lower() != ".gif" or not gif.parent.is_dir()):
        raise InputError(f"gif={gif}: give a name that ends in .gif, in a folder that exists")
    if settings.human and not keys.available():
        raise InputError("human=true needs a terminal (on Windows, use WSL)")
    agent = settings.load()
    game, seed, script = _chosen_game(settings, agent)
    board = None if settings.board is None else parse_board(settings.board, game)
    match = Match(agent, game, seed, board, script)
    limit = math.inf if settings.moves is None else settings.moves

    with one_thread():
        if settings.human or (keys.available() and not gif and limit):
            title = f"seed {seed} · {Path(str(settings.agent)).name}"
            interact(match, title, human=settings.human, speed=settings.speed, limit=limit)
        else:
            while not match.over and match.moves < limit:
                match.play(match.agent_move())
    print(board_text(match.now.boards[0]))
    if not match.over:
        print(advice_text(match).plain)
    state = "Game over" if match.over else "Stopped"
    print(f"{state}: score {match.now.score:,} after {counted(match.moves, 'move')}, with seed={seed}")
    if gif:
        try:
            write_gif(match.replay(), gif)
        except OSError as error:
            raise InputError(f"cannot write {gif}: {error.strerror or error}") from None
        print(f"Wrote {gif}")


def _chosen_game(settings: PlaySettings, agent: Agent) -> tuple[Game, int, Replay | None]:
    """The rules, the seed and, if that is the seed of one of the agent's evaluation games, its replay."""
    from twenty48.evaluation.games import Games
    from twenty48.evaluation.replay import matches, median_game, replay_evaluation
    from twenty48.storage import record

    game = agent.game_to_play(settings.game)
    if (seed := settings.seed) is None:
        return game, secrets.randbelow(1_000_000), None
    folder = found if isinstance(found := settings.find(), Path) else None
    games = Games(**record.read_games(folder)) if folder and (folder / record.GAMES).exists() else None
    if isinstance(seed, str):
        if not games or not len(games.seed):
            raise InputError(f"seed={seed} needs an agent whose folder holds {record.GAMES}")
        best, worst = int(games.score.argmax()), int(games.score.argmin())
        ranked = {"median": median_game(games), "best": best, "worst": worst}
        seed = int(games.seed[ranked[seed]])
    changed = settings.human or settings.board is not None or settings.depth is not None
    if changed or not folder or not games or seed not in games.seed:
        return game, seed, None
    evaluated = agent.game_to_play({"four_chance": _evaluated_odds(folder)})
    if evaluated.changed(settings.game) != evaluated:
        return game, seed, None
    index = games.seed.tolist().index(seed)
    print(f"Replaying the evaluation game that scored {games.score[index]:,}, on {evaluated}.", flush=True)
    replay = replay_evaluation(agent, evaluated, games, index)
    if not matches(replay, games, index):
        print("Here it takes another course: the device, the hardware or the code is not the evaluation's.")
    return evaluated, seed, replay


def _evaluated_odds(folder: Path) -> float | None:
    """The chance of a four in the run's games.csv, if `eval.game` changed it."""
    from twenty48.storage import record

    evaluations = record.read_result(folder).evaluations if (folder / record.RESULT).exists() else {}
    return [*evaluations.values()][-1].eval.four_chance if evaluations else None
