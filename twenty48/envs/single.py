"""The Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.envs import views
from twenty48.envs.batch import MOST_ILLEGAL_MOVES, GameBatch
from twenty48.envs.rewards import Reward, Terms
from twenty48.game.observations import CHANNELS
from twenty48.game.settings import STANDARD, Game

_RENDER_MODES = ["ansi", "rgb_array", "human"]
_ONLY = np.zeros(1, np.int64)


class Game2048Env(gymnasium.Env):
    """One game. Actions: 0 up, 1 down, 2 left, 3 right. docs/environment.md describes the options."""

    metadata = {"render_modes": _RENDER_MODES, "render_fps": 4}  # noqa: RUF012 (as Gymnasium has it)

    def __init__(
        self,
        *,
        rows: int = STANDARD.rows,
        columns: int = STANDARD.columns,
        four_chance: float = STANDARD.four_chance,
        reward: Mapping[str, float] | None = None,
        terms: Terms | None = None,
        observation: str = "one_hot",
        channels: int = CHANNELS,
        render_mode: str | None = None,
    ) -> None:
        self.metadata = dict(self.metadata)  # Gymnasium's vector environments write into it
        if render_mode not in (None, *_RENDER_MODES):
            raise InputError(f"render_mode={render_mode}: choose from {', '.join(_RENDER_MODES)}")
        self.render_mode = render_mode
        self._reward = Reward(reward, terms)
        self.game = checked(Game, {"rows": rows, "columns": columns, "four_chance": four_chance})
        self._observe = views.Observer(observation, channels, self.game)
        self.observation_space = self._observe.space
        self.action_space = views.MoveSpace(4)
        self._batch = GameBatch(self.np_random.integers(2**63), self.game)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._batch.seed(_ONLY, [seed])
        self._batch.reset(_ONLY, options)
        return self._show()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        transition = self._batch.play(np.array(action).ravel())
        observation, info = self._show()
        stuck = self._batch.illegal_streaks.item() >= MOST_ILLEGAL_MOVES
        return observation, self._reward.of_one(transition), transition.over.item(), stuck, info

    def action_masks(self) -> np.ndarray:
        """bool [4]: the legal moves, under the name that sb3-contrib looks for."""
        return self._batch.legal[0].copy()

    def render(self) -> Any:
        return views.render(self._batch.boards[0], self.render_mode)

    def _show(self) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = self._batch.info(0)
        return self._observe.one(info["board"]), info
