"""An own metric: how often a game ends with its largest tile in a corner."""

import numpy as np


def cornered(games) -> float:
    boards = games.final_boards  # [games, rows, columns]
    corners = boards[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    return np.mean(corners.max(axis=1) == boards.max(axis=(1, 2)))
