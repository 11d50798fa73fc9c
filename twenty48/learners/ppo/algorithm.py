"""sb3-contrib's MaskablePPO with a faster rollout. The update, `train`, is the stock one."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv
from torch.nn import functional

from twenty48.core import interrupt
from twenty48.learners.ppo.policy import BoardPolicy
from twenty48.learners.ppo.sampling import sample_moves
from twenty48.networks.contract import player


class FastMaskablePPO(MaskablePPO):
    """For a `BoardPolicy` on a `Game2048VecEnv` that observes exponents, with or without VecNormalize."""

    policy: BoardPolicy
    has_callbacks = False

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Fill the buffer as the stock method does, from the frozen network. Moves are always masked."""
        buffer: Any = rollout_buffer
        games: Any = env.unwrapped
        self.policy.set_training_mode(False)
        play = player(self.policy.network)
        uniforms = np.random.random((n_rollout_steps, env.num_envs))  # noqa: NPY002 (SB3 seeds this generator)
        buffer.reset()
        callback.on_rollout_start()
        boards: Any = self._last_obs
        for step in range(n_rollout_steps):
            interrupt.check()
            legal = games.action_masks()
            logits, buffer.values[step] = play(boards)
            moves, buffer.log_probs[step] = sample_moves(logits, legal, uniforms[step])
            buffer.observations[step], buffer.actions[step, :, 0] = boards, moves
            buffer.action_masks[step], buffer.episode_starts[step] = legal, self._last_episode_starts
            boards, buffer.rewards[step], dones, infos = env.step(moves)
            self._last_obs, self._last_episode_starts = boards, dones
            self._update_info_buffer([infos[index] for index in dones.nonzero()[0]])
            self.num_timesteps += env.num_envs
            if self.has_callbacks:  # under the names that the stock method's locals have
                outputs = {"values": buffer.values[step], "log_probs": buffer.log_probs[step]}
                callback.update_locals(
                    {name: torch.from_numpy(array) for name, array in outputs.items()}
                    | {
                        "env": env,
                        "rollout_buffer": buffer,
                        "n_rollout_steps": n_rollout_steps,
                        "n_steps": step,
                    }
                    | {
                        "actions": moves,
                        "action_masks": legal,
                        "new_obs": boards,
                        "rewards": buffer.rewards[step],
                    }
                    | {"dones": dones, "infos": infos}
                )
            if not callback.on_step():
                return False
        buffer.pos, buffer.full = n_rollout_steps, True
        buffer.compute_returns_and_advantage(torch.from_numpy(play(boards)[1]), dones)
        callback.on_rollout_end()
        return True

    def gradient_norms(self) -> tuple[float, float]:
        """The lengths of the actor's and the critic's share of a minibatch's gradient, before clipping.

        Call it between the rollout and the update, while every probability ratio is 1 and nothing is clipped.
        """
        batch = next(self.rollout_buffer.get(self.batch_size))
        moves = batch.actions.long().flatten()
        values, log_probs, entropy = self.policy.evaluate_actions(
            batch.observations, moves, batch.action_masks
        )
        advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
        actor = -(advantages * log_probs).mean() - self.ent_coef * entropy.mean()
        critic = self.vf_coef * functional.mse_loss(values, batch.returns)
        return self._gradient_norm(actor), self._gradient_norm(critic)

    def _gradient_norm(self, loss: torch.Tensor) -> float:
        if not loss.requires_grad:
            return 0.0
        weights = [weight for weight in self.policy.parameters() if weight.requires_grad]
        parts = torch.autograd.grad(loss, weights, retain_graph=True, allow_unused=True)
        return float(torch.nn.utils.get_total_norm([part for part in parts if part is not None]))
