"""The one loop that plays whole games, for evaluation, replays and labelling."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core import interrupt
from twenty48.evaluation.agent import Agent
from twenty48.game.batch import legal_moves, new_boards, step
from twenty48.game.boards import tile_values
from twenty48.game.generators import generators
from twenty48.game.settings import STANDARD, Game, GameChanges

Chooser = Callable[[np.ndarray, np.ndarray], np.ndarray]  # boards and legal moves to moves


class Timestep(NamedTuple):
    """One move in each game that is being played."""

    games: np.ndarray  # [N] positions in the list of seeds
    boards: np.ndarray  # [N, rows, columns] before the move
    moves: np.ndarray  # [N]
    gains: np.ndarray  # [N]
    next_boards: np.ndarray  # [N, rows, columns] after the spawn
    over: np.ndarray  # [N]


class Games(NamedTuple):
    """The columns of games.csv."""

    seed: np.ndarray
    score: np.ndarray
    max_tile: np.ndarray
    moves: np.ndarray


def timesteps(
    choose: Chooser,
    seeds: ArrayLike,
    *,
    game: Game = STANDARD,
    batch: int = 4096,
    starts: np.ndarray | None = None,
) -> Iterator[Timestep]:
    """Play the game of each seed to its end, at most `batch` at a time, from `starts` or from new boards."""
    all_states = generators(seeds)
    first_boards = new_boards(all_states, game) if starts is None else starts
    games = np.arange(min(batch, len(all_states)))
    started = len(games)
    boards, states = first_boards[games], all_states[games]
    legal = legal_moves(boards)
    while len(games):
        interrupt.check()
        moves = choose(boards, legal)
        before, boards = boards, boards.copy()
        gains, moved, legal = step(boards, states, moves, game)
        if not moved.all():
            raise RuntimeError(f"the agent played an illegal move on {before[moved.argmin()].tolist()}")
        over = legal.view(np.uint32)[:, 0] == 0
        yield Timestep(games, before, moves, gains, boards, over)
        if over.any():
            fresh = np.arange(started, min(started + over.sum(), len(all_states)))
            started += len(fresh)
            games = np.concatenate([games[~over], fresh])
            boards = np.concatenate([boards[~over], first_boards[fresh]])
            states = np.concatenate([states[~over], all_states[fresh]])
            legal = legal_moves(boards)


def play_games(
    agent: Agent,
    seeds: ArrayLike,
    *,
    game: GameChanges = None,
    batch: int = 4096,
    watch: Callable[[Timestep], None] | None = None,
) -> Games:
    """The agent's greedy, masked play, by default of its own game. `watch` sees every timestep."""
    game = agent.game_to_play(game)
    seeds = np.array(seeds, np.uint64, ndmin=1)
    result = Games(seeds, *np.zeros((3, len(seeds)), np.int64))
    for timestep in timesteps(agent.choose, seeds, game=game, batch=batch):
        result.score[timestep.games] += timestep.gains
        result.moves[timestep.games] += 1
        if timestep.over.any():
            result.max_tile[timestep.games[timestep.over]] = tile_values(
                timestep.next_boards[timestep.over].max(axis=(1, 2))
            )
        if watch:
            watch(timestep)
    return result
