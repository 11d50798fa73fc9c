"""SB3's VecNormalize for rewards alone, in a third of the time."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvStepReturn


class NormalisedRewards(VecNormalize):
    """Divides rewards by the running standard deviation of the discounted return."""

    def __init__(self, games: VecEnv, clip: float, gamma: float) -> None:
        super().__init__(games, norm_obs=False, clip_reward=clip, gamma=gamma)

    def step_wait(self) -> VecEnvStepReturn:
        boards, rewards, dones, infos = self.venv.step_wait()
        self.old_obs, self.old_reward = boards, rewards  # type: ignore[assignment]
        if self.training:
            self.returns = self.returns * self.gamma + rewards
            mean: Any = self.returns.sum() / self.num_envs
            variance = np.square(self.returns - mean).sum() / self.num_envs
            self.ret_rms.update_from_moments(mean, variance, self.num_envs)
        self.returns[dones] = 0
        return boards, self.normalize_reward(rewards), dones, infos
