"""A curriculum: some games begin with a large tile in a corner, and fewer do as training goes on."""

import numpy as np


def scaffold(boards: np.ndarray, rng: np.random.Generator, progress: float, tile: int) -> np.ndarray:
    """`tile` is an exponent, as on the boards: 9 is the tile 512."""
    helped = rng.random(len(boards)) < 0.5 * (1 - progress)
    boards[helped, 0, 0] = tile
    return boards
