"""Boards as network inputs."""

import numpy as np

from twenty48.game.jit import hot_kernel, parallel

CHANNELS = 16  # as published: empty, then the tiles 2 to 32768


def one_hot(boards: np.ndarray, channels: int = CHANNELS) -> np.ndarray:
    """float32 [N, channels, rows, columns], a channel for each exponent. Larger tiles share the last one."""
    planes = np.zeros((len(boards), channels, *boards.shape[1:]), np.float32)
    parallel(_one_hot, len(boards), boards, planes)
    return planes


@hot_kernel
def _one_hot(start: int, stop: int, boards: np.ndarray, planes: np.ndarray) -> None:
    last = planes.shape[1] - 1
    for i in range(start, stop):
        for row in range(boards.shape[1]):
            for column in range(boards.shape[2]):
                planes[i, min(np.int64(boards[i, row, column]), last), row, column] = 1
