"""The Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from twenty48.core.errors import InputError
from twenty48.envs import views
from twenty48.envs.batch import GameBatch
from twenty48.envs.rewards import Reward, Terms
from twenty48.game.observations import CHANNELS


class Game2048VectorEnv(VectorEnv):
    """The games of a SyncVectorEnv of `Game2048Env`, stepped in one kernel call.

    The step after a game's last one ignores its action and starts the next game.
    """

    metadata = views.METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        reward: Mapping[str, float] | None = None,
        terms: Terms | None = None,
        observation: str = "one_hot",
        channels: int = CHANNELS,
        render_mode: str | None = None,
    ) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs={num_envs}: should be at least 1")
        self.num_envs = num_envs
        self.render_mode = views.checked_mode(render_mode)
        self._reward = Reward(reward, terms)
        self._observe = views.Observer(observation, channels)
        self.single_observation_space = self._observe.space
        self.single_action_space = Discrete(4)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._batch = GameBatch(self.np_random.integers(2**63, size=num_envs))
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """A single seed gives the games seed, seed + 1 and so on."""
        if seed is not None:
            seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
            if len(seeds) != self.num_envs:
                raise InputError(f"{self.num_envs} games need {self.num_envs} seeds, not {len(seeds)}")
            super().reset(seed=int(seeds[0]))
            self._batch = GameBatch([int(each) % 2**64 for each in seeds])
        self._batch.reset(np.arange(self.num_envs), options)
        self._ended[:] = False
        return self._show()

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        transition = self._batch.play(np.asarray(actions))  # no move changes a finished game
        rewards = np.where(self._ended, 0.0, self._reward(transition))
        if self._ended.any():
            self._batch.start(np.flatnonzero(self._ended))
        self._ended = transition.over & ~self._ended
        observations, info = self._show()
        return observations, rewards, self._ended.copy(), np.zeros(self.num_envs, bool), info

    def action_masks(self) -> np.ndarray:
        """bool [N, 4]: the legal moves."""
        return self._batch.legal.copy()

    def render(self) -> Any:
        return tuple(views.render(board, self.render_mode) for board in self._batch.boards)

    def _show(self) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = self._batch.info()
        present = {f"_{key}": np.ones(self.num_envs, bool) for key in info}
        return self._observe(self._batch.boards), info | present
