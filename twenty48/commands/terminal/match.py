"""One game that a person and an agent can both move in."""

from typing import NamedTuple

import numpy as np

from twenty48.evaluation.agent import Agent
from twenty48.evaluation.replay import Replay
from twenty48.game.batch import legal_moves, new_boards, step
from twenty48.game.generators import generators
from twenty48.game.settings import Game


class Position(NamedTuple):
    boards: np.ndarray  # [1, rows, columns]
    states: np.ndarray  # [1], the generator that spawns the next tile
    legal: np.ndarray  # [1, 4]
    score: int = 0
    move: int | None = None  # the one that led here


class Match:
    """A seed and moves give the same game as in an evaluation. On a board of `script`, its move holds."""

    def __init__(
        self, agent: Agent, game: Game, seed: int, board: np.ndarray | None, script: Replay | None
    ) -> None:
        states = generators(seed)
        boards = new_boards(states, game) if board is None else board[None].copy()
        self.agent, self.game, self.seed = agent, game, seed
        self.history = [Position(boards, states, legal_moves(boards))]
        self._script = dict(zip(map(bytes, script.boards), script.moves, strict=False)) if script else {}

    @property
    def now(self) -> Position:
        return self.history[-1]

    @property
    def moves(self) -> int:
        return len(self.history) - 1

    @property
    def over(self) -> bool:
        return not self.now.legal.any()

    def probabilities(self) -> np.ndarray:
        return self.agent.probabilities(self.now.boards, self.now.legal)[0]

    def agent_move(self) -> int:
        move = self._script.get(bytes(self.now.boards))
        return int(self.agent.choose(self.now.boards, self.now.legal)[0] if move is None else move)

    def play(self, move: int) -> None:
        """An illegal move changes nothing."""
        boards, states = self.now.boards.copy(), self.now.states.copy()
        gains, moved, legal = step(boards, states, np.array([move]), self.game)
        if moved[0]:
            self.history.append(Position(boards, states, legal, self.now.score + int(gains[0]), move))

    def undo(self) -> None:
        if self.moves:
            self.history.pop()

    def replay(self) -> Replay:
        boards = np.concatenate([position.boards for position in self.history])
        moves = np.array([position.move for position in self.history[1:]])
        scores = np.array([position.score for position in self.history])
        return Replay(self.seed, boards, moves, scores, self.over)
