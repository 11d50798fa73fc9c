"""The Stable-Baselines3 vector environment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.envs import views
from twenty48.envs.batch import MOST_ILLEGAL_MOVES, GameBatch
from twenty48.envs.late_starts import LateStarts, Retries
from twenty48.envs.rewards import Reward, Terms
from twenty48.envs.starts import Chooser, Starts
from twenty48.game.generators import Stream, stream_seeds
from twenty48.game.observations import CHANNELS
from twenty48.game.settings import STANDARD, Game


class Game2048VecEnv(VecEnv):
    """Training games, all stepped in one kernel call. A finished game is replaced within the same step.

    Its last info has `episode`, as from SB3's Monitor: the raw score `r`, the moves `l` and `max_tile`.
    Games that did not begin as new ones have none, which keeps them out of every statistic.
    """

    def __init__(
        self,
        num_envs: int,
        *,
        seed: int = 0,
        rows: int = STANDARD.rows,
        columns: int = STANDARD.columns,
        four_chance: float = STANDARD.four_chance,
        reward: Mapping[str, float] | None = None,
        terms: Terms | None = None,
        reward_scale: float = 1.0,
        late_starts: float = 0.0,
        retries: float = 0.0,
        starts: Chooser | None = None,
        observation: str = "one_hot",
        channels: int = CHANNELS,
    ) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs={num_envs}: should be at least 1")
        for name, share in {"late_starts": late_starts, "retries": retries}.items():
            if not 0 <= share <= 1:
                raise InputError(f"{name}={share}: should be a share, from 0 to 1")
        self.num_envs, self.render_mode = num_envs, "rgb_array"
        self.game = checked(Game, {"rows": rows, "columns": columns, "four_chance": four_chance})
        self._observe = views.Observer(observation, channels, self.game)
        super().__init__(num_envs, self._observe.space, Discrete(4))
        self._reward, self._reward_scale = Reward(reward, terms), reward_scale
        late = Retries(late_starts, retries) if retries else LateStarts(late_starts)
        self._choosers = {"late": late if late_starts or retries else None, "own": starts}
        self.progress = 0.0  # of the run, for `starts`. The learner sets it
        self._part_sums = np.zeros((len(self._reward.names), num_envs))
        self._part_steps = 0
        self._infos: list[dict[str, Any]] = [{} for _ in range(num_envs)]
        self._seed_games(seed)

    def _seed_games(self, seed: int) -> None:
        self.batch = GameBatch(stream_seeds(Stream.TRAINING, seed, self.num_envs), self.game)
        self._starts = Starts(self.batch, self._choosers)

    def reset(self) -> np.ndarray:
        if self._seeds[0] is not None:
            self._seed_games(self._seeds[0])
        self._starts.forget()
        for index, options in enumerate(self._options):
            if options:
                self.batch.reset(np.array([index]), options)
        self._starts.begin(np.flatnonzero([not options for options in self._options]), self.progress)
        self._reset_seeds()
        self._reset_options()
        return self.observe()

    def observe(self) -> np.ndarray:
        return self._observe(self.batch.boards)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> VecEnvStepReturn:
        self._starts.watch()
        transition = self.batch.play(self._actions)
        parts = self._reward.parts(transition)
        self._part_sums += parts
        self._part_steps += 1
        rewards = (self._reward_scale * self._reward.total(transition, parts)).astype(np.float32)
        # Empty dicts serve again: with thousands of games, new ones would keep Python's collector busy.
        infos = self._infos = [{} if info else info for info in self._infos]
        dones = transition.over | (self.batch.illegal_streaks >= MOST_ILLEGAL_MOVES)
        if len(ended := dones.nonzero()[0]):
            for index, info in zip(ended.tolist(), self._last_infos(ended), strict=True):
                infos[index] = info
            self._starts.begin(ended, self.progress)
        return self.observe(), rewards, dones, infos

    def _last_infos(self, ended: np.ndarray) -> Iterator[dict[str, Any]]:
        batch, boards = self.batch, self.batch.boards[ended]
        truncated, unscored = batch.legal[ended].any(axis=1).tolist(), self._starts.changed[ended].tolist()
        episodes = np.stack([batch.scores[ended], batch.lengths[ended], boards.max(axis=(1, 2))], 1).tolist()
        for i, observation in enumerate(self._observe(boards)):
            info = {"terminal_observation": observation, "TimeLimit.truncated": truncated[i]}
            if not unscored[i]:
                score, moves, largest = episodes[i]
                info["episode"] = {"r": score, "l": moves, "max_tile": 1 << largest}
            yield info

    def action_masks(self) -> np.ndarray:
        """bool [N, 4]: the legal moves."""
        return self.batch.legal.copy()

    def take_term_means(self) -> dict[str, float]:
        """Each weighted term's mean per move since the last call, before any scaling."""
        means = self._part_sums.mean(axis=1) / max(self._part_steps, 1)
        self._part_sums[:], self._part_steps = 0, 0
        return dict(zip(self._reward.names, means.tolist(), strict=True))

    def state_dict(self) -> dict[str, Any]:
        """What holds the games in progress, for a checkpoint. Its arrays are not copies."""
        return self._batch_arrays() | self._starts.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, array in self._batch_arrays().items():
            array[:] = state[name]
        self._starts.load_state_dict(state)
        self.take_term_means()

    def _batch_arrays(self) -> dict[str, np.ndarray]:
        return {
            f"batch.{name}": each for name, each in vars(self.batch).items() if isinstance(each, np.ndarray)
        }

    def get_images(self) -> Sequence[Any]:
        return [views.render(board, "rgb_array") for board in self.batch.boards]

    def close(self) -> None:
        """Nothing is held open."""

    # SB3 reaches into the single environments through these four. Here one object stands for them all.

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        """Call a method that gives a row for each game, such as `action_masks`."""
        rows = getattr(self, "get_images" if method_name == "render" else method_name)(*args, **kwargs)
        return np.asarray(rows)[list(self._get_indices(indices))]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Told of a Monitor, `evaluate_policy` reads `episode`, and so reports scores."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
