"""What an environment shows: its spaces, observations and renderings."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from twenty48.core.errors import InputError
from twenty48.game.boards import MAX_EXPONENT
from twenty48.game.observations import one_hot
from twenty48.game.settings import Game


class MoveSpace(Discrete):
    """Samples by our masks of truth values too. Gymnasium's own takes only int8."""

    def sample(self, mask: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().sample(None if mask is None else np.asarray(mask, np.int8), *args, **kwargs)


class MovesSpace(MultiDiscrete):
    """The same for several games, whose masks Gymnasium's own takes only as a tuple."""

    def sample(self, mask: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().sample(None if mask is None else tuple(np.asarray(mask, np.int8)), *args, **kwargs)


class Observer:
    """Boards [N, rows, columns] to fresh observations, each of them in `space`."""

    def __init__(self, observation: str, channels: int, game: Game) -> None:
        if observation not in ("one_hot", "exponents"):
            raise InputError(f"observation={observation}: choose one_hot or exponents")
        if not isinstance(channels, int | np.integer) or not 2 <= channels <= MAX_EXPONENT + 1:
            raise InputError(f"channels={channels}: choose from 2 to {MAX_EXPONENT + 1}")
        self._channels = channels if observation == "one_hot" else None
        self._planes = np.eye(channels, dtype=np.float32)
        self.space = (
            Box(0, 1, (channels, *game.shape), np.float32)
            if self._channels
            else Box(0, MAX_EXPONENT, game.shape, np.uint8)
        )

    def __call__(self, boards: np.ndarray) -> np.ndarray:
        return one_hot(boards, self._channels) if self._channels else boards.copy()

    def one(self, board: np.ndarray) -> np.ndarray:
        """For a single board, as int64, a look-up costs less than a kernel's call."""
        return self._planes.take(board, 1, None, "clip") if self._channels else board.astype(np.uint8)


def render(board: np.ndarray, mode: str | None) -> str | np.ndarray | None:
    from twenty48.game.render import board_image, board_text  # training never needs Pillow

    if mode == "human":
        print(board_text(board), end="\n\n")
    return board_text(board) if mode == "ansi" else board_image(board) if mode == "rgb_array" else None
