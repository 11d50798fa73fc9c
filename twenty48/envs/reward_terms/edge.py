"""Minus the share of an edge's cells that lack the tile of their rank, from the largest in a corner down."""

import numpy as np

from twenty48.envs.table import Transition
from twenty48.game.canonical import canonical_symmetry
from twenty48.game.jit import hot_kernel, parallel
from twenty48.game.lanes import bits, greater, lane, load, splat
from twenty48.game.symmetry import transform_one

_SMALL = 5  # the exponent up to which tiles may lie anywhere


def term(transition: Transition) -> np.ndarray:
    rewards = np.empty(len(transition.boards))
    parallel(_edge, len(rewards), transition.boards, rewards)
    return rewards


@hot_kernel
def _edge(start: int, stop: int, boards: np.ndarray, rewards: np.ndarray) -> None:
    for i in range(start, stop):
        board = load(boards, i)
        board, outranked = transform_one(board, canonical_symmetry(board)), 0
        for cell in range(4):
            outranked += bits(greater(board, splat(max(lane(board, cell), _SMALL)))) >> cell != 0
        rewards[i] = -outranked / 4
