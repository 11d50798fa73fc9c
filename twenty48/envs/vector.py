"""The Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from twenty48.core.errors import InputError
from twenty48.envs import views
from twenty48.envs.batch import MOST_ILLEGAL_MOVES, GameBatch
from twenty48.envs.single import Game2048Env


class Game2048VectorEnv(VectorEnv):
    """The games of a SyncVectorEnv of `Game2048Env`, stepped in one kernel call.

    The step after a game's last one ignores its action and starts the next game.
    """

    metadata = Game2048Env.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, *, max_episode_steps: int | None = None, **options: Any) -> None:
        """The other options are those of `Game2048Env`."""
        if num_envs < 1:
            raise InputError(f"num_envs={num_envs}: should be at least 1")
        one = Game2048Env(**options)
        self.num_envs, self.game, self.render_mode = num_envs, one.game, one.render_mode
        self._reward, self._observe = one._reward, one._observe
        self.single_observation_space, self.single_action_space = one.observation_space, one.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = views.MovesSpace([4] * num_envs)
        self._batch = GameBatch(self.np_random.integers(2**63, size=num_envs), self.game)
        self._ended, self._steps = np.zeros(num_envs, bool), np.zeros(num_envs, np.int64)
        self.max_episode_steps = max_episode_steps

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """A single seed gives the games seed, seed + 1 and so on. The option `reset_mask` picks games."""
        options = dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask should be {self.num_envs} truth values")
        if seed is not None:
            seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
            if len(seeds) != self.num_envs:
                raise InputError(f"{self.num_envs} games need {self.num_envs} seeds, not {len(seeds)}")
            if given := {i: each for i, each in enumerate(seeds) if each is not None and chosen[i]}:
                super().reset(seed=int(given[min(given)]))
                self._batch.seed(np.array([*given]), [*given.values()])
        self._batch.reset(np.flatnonzero(chosen), options)
        self._ended[chosen], self._steps[chosen] = False, 0
        return self._show(chosen)

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self._batch.boards[0].any():
            raise ResetNeeded("call reset before step")
        moves, fresh = np.asarray(actions), np.flatnonzero(self._ended)
        generators = self._batch.states[fresh]
        transition = self._batch.play(moves)
        rewards = np.where(self._ended, 0.0, self._reward(transition))
        self._steps += 1
        if len(fresh):
            self._batch.states[fresh], self._steps[fresh] = generators, 0  # as if those had not moved
            self._batch.start(fresh)
        terminated = transition.over & ~self._ended
        truncated = self._batch.illegal_streaks >= MOST_ILLEGAL_MOVES
        if (limit := self.max_episode_steps or 0) > 0:
            truncated |= self._steps >= limit
        self._ended = terminated | truncated
        observations, info = self._show()
        return observations, rewards, terminated, truncated, info

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game: an attribute, or its row of what a method such as `action_masks` gives."""
        if name == "get_wrapper_attr":
            return self.call(*args)
        found = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        return tuple(found(*args, **kwargs)) if callable(found) else (found,) * self.num_envs

    get_attr = call

    def set_attr(self, name: str, values: Any) -> None:
        """The games share their attributes."""
        each = list(values) if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs or any(value != each[0] for value in each):
            raise InputError(f"all games share {name}: for a value each, use vectorization_mode='sync'")
        setattr(self, name, each[0])

    def action_masks(self) -> np.ndarray:
        """bool [N, 4]: the legal moves."""
        return self._batch.legal.copy()

    def render(self) -> Any:
        return tuple(views.render(board, self.render_mode) for board in self._batch.boards)

    def _show(self, shown: np.ndarray | bool = True) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = self._batch.info()
        present = {f"_{key}": np.full(self.num_envs, shown) for key in info}
        return self._observe(self._batch.boards), info | present
