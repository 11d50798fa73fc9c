"""Collecting boards from play, and having a teacher label them."""

from collections.abc import Callable

import numpy as np

from twenty48.core import interrupt
from twenty48.data.rows import Rows, joined, regrets
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import timesteps
from twenty48.evaluation.scores import recent_play
from twenty48.game.batch import legal_moves
from twenty48.game.canonical import canonical_symmetries
from twenty48.game.settings import Game
from twenty48.game.symmetry import INVERSE

_BOARDS_PER_CALL = 16384


def label(teacher: Agent, rows: Rows, *, turn_boards: bool = True) -> Rows:
    """The rows with the teacher's moves and values.

    A teacher that builds in one corner sees each board turned to that corner. On a board built elsewhere,
    its advice would be to tear the board down.
    """
    parts = []
    for start in range(0, rows.size, _BOARDS_PER_CALL):
        interrupt.check()
        part = rows.take(slice(start, start + _BOARDS_PER_CALL))
        symmetries = np.zeros(part.size, np.int64)
        if turn_boards and not teacher.symmetric:
            symmetries = canonical_symmetries(part.boards)
        part = part.transformed(symmetries)
        advice = _advice(teacher, part.boards, legal_moves(part.boards))
        parts.append(part._replace(**advice).transformed(INVERSE[symmetries]))
    return joined([rows.take(slice(0)), *parts])


def _advice(teacher: Agent, boards: np.ndarray, legal: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of `Rows` that a teacher fills."""
    values, chances = np.full(legal.shape, np.nan, np.float32), np.zeros(legal.shape)
    if teacher.gives_values:
        preferences = teacher.masked_preferences(boards, legal)
        moves, values = preferences.argmax(axis=1), np.where(legal, preferences, np.nan).astype(np.float32)
    elif teacher.gives_logits:
        moves = (chances := teacher.probabilities(boards, legal)).argmax(axis=1)
    else:
        moves = teacher.choose(boards, legal)
    return {"moves": moves.astype(np.uint8), "values": values, "chances": chances.astype(np.float16)}


class BoltzmannAgent(Agent):
    """Draws its moves from a softmax of another agent's action values, to meet boards that need repair."""

    def __init__(self, agent: Agent, temperature: float, random: np.random.Generator) -> None:
        self.agent, self.game, self.temperature, self._random = agent, agent.game, temperature, random

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        values = self.agent.masked_preferences(boards, legal_moves(boards))
        return self.temperature * self._random.gumbel(size=values.shape) - regrets(values, 1)


def collect(
    player: Agent,
    seeds: np.ndarray,
    keep: Callable[[np.ndarray], np.ndarray],
    *,
    game: Game | None = None,
    tail: int = 0,
) -> tuple[Rows, dict[str, float]]:
    """The boards that `keep` marks and the last `tail` of each game, as the player labels them.

    Memory grows with the boards kept, not with those played. A row's game is its seed's position.
    Beside the rows come the games' `play/` metrics.
    """
    scores = np.zeros(len(seeds), np.float32)  # exact: no score reaches 2**24
    largest = np.zeros(len(seeds), np.int64)
    advice: dict[str, np.ndarray] = {}  # behind the latest moves
    kept: list[Rows] = []
    latest: list[Rows] = []  # the last `tail` timesteps, less the rows that are kept anyway

    def choose(boards: np.ndarray, legal: np.ndarray) -> np.ndarray:
        advice.update(_advice(player, boards, legal))
        return advice["moves"]

    played = player.game_to_play(game)
    for step in timesteps(choose, seeds, game=played):
        # Until the game ends, `returns` holds the score so far.
        rows = Rows(step.boards, returns=scores[step.games], games=step.games, played=step.moves, **advice)
        marked = keep(step.boards)
        kept.append(rows.take(np.flatnonzero(marked)))
        scores[step.games] += step.gains
        if tail:
            latest[:] = [*latest[max(0, len(latest) - tail + 1) :], rows.take(~marked)]
        if step.over.any():
            largest[step.games[step.over]] = step.next_boards[step.over].max(axis=(1, 2))
            if tail:
                recent = joined(latest)
                kept.append(recent.take(np.isin(recent.games, step.games[step.over])))
    rows = joined(kept)
    metrics = recent_play(scores.astype(np.int64), 2**largest, played)
    return rows._replace(returns=scores[rows.games] - rows.returns), metrics
