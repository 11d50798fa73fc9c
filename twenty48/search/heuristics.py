"""Teachers that need no training: expectimax over a hand-made value."""

import numpy as np

from twenty48.core.settings import Fraction, checked
from twenty48.game.grid import Grid, grid_of, load_board, sized
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import lane
from twenty48.game.rules import count_empty
from twenty48.game.settings import STANDARD, Game
from twenty48.search.expectimax import SearchAgent
from twenty48.search.settings import Depth, Search

_CROWDING, _SLOPE, _DISORDER = 8.0, 0.2, 1.6
_ALIVE_PER_TILE, _ALIVE = 20.0, 1000.0  # more than any costs, so that nothing is worse than losing
_POINTS = 16.0  # for a unit of cost, against the points that merges gain
_NO_PULL = np.zeros(16)
_CORNER_PULL = np.add.outer(np.arange(4) * 0.5, np.arange(4) * 0.25).ravel()


@inline
def _line_cost(a: int, b: int, c: int, d: int, length: int) -> float:
    """Least when tiles fall gently from one end of the line to the other."""
    c = c if length > 2 else b  # repeating the last tile of a short line adds no cost
    d = d if length > 3 else c
    travel = abs(a - b) + abs(b - c) + abs(c - d)
    against_the_trend = (travel - abs(a - d)) // 2
    return _SLOPE * travel + _DISORDER * against_the_trend


@kernel
def heuristic_values(boards: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """A reward for being alive, less costs for lines, occupied cells, and each tile times its pull."""
    values = np.empty(len(boards), np.float32)
    _values_loop(grid_of(boards), boards, pull, np.empty(16, np.int64), values)
    return values


@sized
def _values_loop(
    grid: Grid, boards: np.ndarray, pull: np.ndarray, tiles: np.ndarray, values: np.ndarray
) -> None:
    for i in range(len(boards)):
        board, value = load_board(boards, i), _ALIVE
        for cell in range(16):
            tiles[cell] = (1 << lane(board, cell)) & ~1
            value += tiles[cell] * (_ALIVE_PER_TILE - pull[cell])
        cost = _CROWDING * (grid.rows * grid.columns - count_empty(board, grid))
        for k in range(4):  # a line outside the board is empty, and costs nothing
            cost += _line_cost(
                tiles[4 * k], tiles[4 * k + 1], tiles[4 * k + 2], tiles[4 * k + 3], grid.columns
            )
            cost += _line_cost(tiles[k], tiles[k + 4], tiles[k + 8], tiles[k + 12], grid.rows)
        values[i] = _POINTS * (value - cost)


def _agent(pull: np.ndarray, depth: int, cutoff: float, game: Game) -> SearchAgent:
    search = checked(Search, {"depth": depth, "cutoff": cutoff, "downgrade": False})
    agent = SearchAgent(lambda boards: heuristic_values(boards, pull), search, game=game)
    agent.is_heuristic = True
    return agent


def symmetric_agent(game: Game = STANDARD, *, depth: Depth = 3, cutoff: Fraction = 0.0) -> SearchAgent:
    """Builds in whichever corner suits the board."""
    return _agent(_NO_PULL, depth, cutoff, game)


def corner_agent(game: Game = STANDARD, *, depth: Depth = 2, cutoff: Fraction = 0.0) -> SearchAgent:
    """Builds along the top row, from the left."""
    agent = _agent(_CORNER_PULL, depth, cutoff, game)
    agent.symmetric = False
    return agent
