"""The stock stack: a NumPy board, masks by trial moves, DummyVecEnv, plain Conv2d and plain MaskablePPO.

It is the benchmark's baseline and the tests' reference, so it shares no game or network code with the rest.
"""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize
from torch import Tensor, nn

from twenty48.core.errors import InputError
from twenty48.learners.ppo.settings import PPORun
from twenty48.networks.conv import ConvNetwork

_ROTATIONS = (1, 3, 0, 2)  # quarter turns that make up, down, left and right a move to the left


def slide(board: np.ndarray, move: int) -> tuple[np.ndarray, int]:
    result, gain = np.zeros_like(board), 0
    for row, line in zip(np.rot90(result, _ROTATIONS[move]), np.rot90(board, _ROTATIONS[move]), strict=True):
        tiles, merged = line[line > 0].tolist(), []
        while tiles:
            tile = tiles.pop(0)
            if tiles and tiles[0] == tile:
                tile = tiles.pop(0) + 1
                gain += 2**tile
            merged.append(tile)
        row[: len(merged)] = merged
    return result, gain


def reward_terms(board: np.ndarray, gain: int) -> dict[str, float]:
    merge = float(np.log2(gain)) if gain else 0.0
    differences = np.diff(np.concatenate([board, board.T]))
    ordered = np.maximum((differences >= 0).sum(axis=1), (differences <= 0).sum(axis=1))
    return {
        "score": gain,
        "merge": merge,
        "merge_squared": merge**2,
        "empty": float((board == 0).mean()),
        "monotonicity": float(ordered.mean() / 3),
        "survival": 1.0,
    }


def observe(board: np.ndarray) -> np.ndarray:
    return (np.minimum(board, 15) == np.arange(16)[:, None, None]).astype(np.float32)


class StockEnv(gymnasium.Env):
    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights = weights
        self.observation_space = gymnasium.spaces.Box(0, 1, (16, 4, 4), np.float32)
        self.action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.board = np.zeros((4, 4), np.int64)
        self._spawn()
        self._spawn()
        return observe(self.board), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        board, gain = slide(self.board, action)
        if np.array_equal(board, self.board):
            return observe(board), -1.0, False, False, {}
        self.board = board
        self._spawn()
        terms = reward_terms(board, gain)
        reward = sum(weight * terms[name] for name, weight in self.weights.items())
        return observe(board), reward, bool(board.all() and not self.action_masks().any()), False, {}

    def action_masks(self) -> np.ndarray:
        return np.array([not np.array_equal(slide(self.board, move)[0], self.board) for move in range(4)])

    def _spawn(self) -> None:
        empty = np.flatnonzero(self.board == 0)
        self.board.flat[empty[self.np_random.integers(len(empty))]] = 1 + (self.np_random.random() < 0.1)


class StockTrunk(BaseFeaturesExtractor):
    def __init__(self, observation_space: gymnasium.Space, channels: int, features: int) -> None:
        super().__init__(observation_space, features)
        self.layers = nn.Sequential(
            *(nn.Conv2d(16, channels, 2, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(16 * channels, features), nn.ReLU()),
        )

    def forward(self, observations: Tensor) -> Tensor:
        return self.layers(observations)


def stock_model(config: PPORun, games: VecEnv | None = None) -> MaskablePPO:
    """The run that `config` describes, at a constant rate. `games` replaces the stock environments."""
    if (model := config.network).factory is not ConvNetwork:
        raise InputError(f"the stock stack has no {model.target}")
    env = games or DummyVecEnv([lambda: Monitor(StockEnv(config.reward))] * config.ppo.n_envs)
    if config.vecnormalize.enabled:
        env = VecNormalize(env, norm_obs=False, clip_reward=config.vecnormalize.clip, gamma=config.ppo.gamma)
    policy = {
        "features_extractor_class": StockTrunk,
        "features_extractor_kwargs": {"channels": model["channels"], "features": model["features"]},
        "share_features_extractor": model["shared"],
        "net_arch": {"pi": list(model["actor"]), "vf": list(model["critic"])},
    }
    arguments = config.ppo.model_dump(exclude={"n_envs"})
    stock = MaskablePPO("MlpPolicy", env, policy_kwargs=policy, seed=config.seed, device="cpu", **arguments)
    stock.set_logger(Logger(None, []))
    return stock
