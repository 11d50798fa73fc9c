"""Teachers that need no training: expectimax over a hand-made value."""

import numpy as np

from twenty48.config.base import checked
from twenty48.config.teacher import Search
from twenty48.game.jit import kernel
from twenty48.teacher.expectimax import SearchAgent

_SIZE = np.array([0, *(2.0 ** (0.7 * np.arange(1, 32)))], np.float32)  # a tile's weight, by exponent
_POINTS, _CROWDING, _ALIVE = 16.0, 4.0, 12.0
_NO_PULL = np.zeros(16, np.float32)
_CORNER_PULL = np.add.outer(np.arange(4) * 1.0, np.arange(4) * 0.5).ravel().astype(np.float32)


@kernel
def heuristic_values(boards: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """A reward for being alive, less the board's roughness, its crowding, and each tile times its cell's pull.

    Roughness is the sum of the differences between neighbours. It is least when tiles fall away evenly from
    a corner, where the largest has only two neighbours.
    """
    values = np.empty(len(boards), np.float32)
    sizes = np.empty(16, np.float32)
    for i, cells in enumerate(boards.reshape(-1, 16)):
        cost = mass = np.float32(0)
        for cell in range(16):
            sizes[cell] = _SIZE[cells[cell] & 31]
            mass += sizes[cell]
            cost += sizes[cell] * pull[cell] + np.float32(_CROWDING) * (cells[cell] > 0)
        for line in range(4):
            for k in range(3):
                cost += abs(sizes[4 * line + k] - sizes[4 * line + k + 1])
                cost += abs(sizes[4 * k + line] - sizes[4 * k + line + 4])
        values[i] = _POINTS * (_ALIVE * (mass + 16) - cost)
    return values


def _agent(pull: np.ndarray, depth: int, cutoff: float) -> SearchAgent:
    search = checked(Search, {"depth": depth, "cutoff": cutoff, "downgrade": False})
    return SearchAgent(lambda boards: heuristic_values(boards, pull), search)


def symmetric_agent(depth: int = 3, cutoff: float = 0) -> SearchAgent:
    """Builds in whichever corner suits the board."""
    return _agent(_NO_PULL, depth, cutoff)


def corner_agent(depth: int = 2, cutoff: float = 0) -> SearchAgent:
    """Builds along the top row, from the left."""
    agent = _agent(_CORNER_PULL, depth, cutoff)
    agent.symmetric = False
    return agent
