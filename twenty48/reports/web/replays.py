"""Each arm's median game, packed for the page."""

import time
from base64 import b64encode
from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import Games, timesteps
from twenty48.evaluation.loading import load_agent
from twenty48.evaluation.replay import matches, median_game, one_thread, replay_evaluation
from twenty48.game.batch import in_chunks, legal_moves
from twenty48.game.settings import Game
from twenty48.reports.arms import Arm
from twenty48.storage import record

_ILLEGAL = 255  # in place of a probability, which is in percent
_BATCH = 256
_NO_TIME = "it needs more time than was left, so raise replay_seconds"


def median_replays(
    arms: Mapping[str, Arm], seconds: float
) -> tuple[list[dict[str, Any]], dict[str, list[str]]]:
    """The replays that fit into the time, and the labels of the arms that have none, by reason."""
    replays: list[dict[str, Any]] = []
    skipped: dict[str, list[str]] = {}
    deadline = time.thread_time() + seconds
    for label, arm in arms.items():
        run = sorted(arm.finished, key=lambda run: run.score or 0)[(len(arm.finished) - 1) // 2]
        assert run.folder and run.info and isinstance(run.game, Game)
        names = {"label": label, "trainingSeed": run.seed}
        try:
            if not (run.folder / record.MODEL).exists():
                raise InputError("the run's folder holds no model")
            if time.thread_time() >= deadline:
                raise InputError(_NO_TIME)
            games = Games(**record.read_games(run.folder, run.info.eval.name))
            if not len(games.seed):
                raise InputError(f"{record.GAMES} is empty")
            began, agent = time.thread_time(), load_agent(run.folder, device="cpu")
            deadline += time.thread_time() - began  # loading may have to import torch
            replays.append(names | _packed(agent, run.game, games, deadline))
        except InputError as error:
            skipped.setdefault(str(error), []).append(label)
    return replays, skipped


@one_thread()
def _packed(agent: Agent, game: Game, games: Games, deadline: float) -> dict[str, Any]:
    index = median_game(games)
    # An agent that cannot finish must not use up the time of those that can. Its first moves load kernels.
    clock = [time.thread_time() for _ in islice(timesteps(agent.choose, games.seed[[index]], game=game), 8)]
    if clock[-1] + np.median(np.diff(clock)) * games.moves[index] > deadline:
        raise InputError(_NO_TIME)
    replay = replay_evaluation(agent, game, games, index, deadline)
    if not replay.complete:
        raise InputError(_NO_TIME)
    if not matches(replay, games, index):
        raise InputError(f"played again here, the game does not end as {record.GAMES} says")
    return {
        "seed": str(replay.seed),  # too large for a JavaScript number
        "shape": game.shape,
        "boards": _bytes(replay.boards),
        "moves": _bytes(replay.moves),
        "percent": _bytes(in_chunks(partial(_percent, agent), replay.boards[:-1], _BATCH)),
        "scores": replay.scores.tolist(),
    }


def _percent(agent: Agent, boards: np.ndarray) -> np.ndarray:
    legal = legal_moves(boards)
    return np.where(legal, (100 * agent.probabilities(boards, legal)).round(), _ILLEGAL)


def _bytes(array: np.ndarray) -> str:
    return b64encode(array.astype(np.uint8).tobytes()).decode()
