"""sb3-contrib's MaskablePPO with a faster rollout and update. Unless thinned, they compute the same."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from twenty48.core import interrupt
from twenty48.learners.ppo.loss import Loss, Samples, ppo_loss
from twenty48.learners.ppo.policy import BoardPolicy
from twenty48.learners.ppo.sampling import sample_moves
from twenty48.learners.ppo.thinning import all_rows, draw_rows
from twenty48.networks.contract import player
from twenty48.networks.passes import Passes


class FastMaskablePPO(MaskablePPO):
    """For a `BoardPolicy` on a `Game2048VecEnv` that observes exponents, with or without VecNormalize."""

    policy: BoardPolicy
    batch_size: int
    has_callbacks = False
    thinning = 1.0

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

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(optimiser := self.policy.optimizer)
        epochs = []
        with self._passes() as passes:
            for _ in range(self.n_epochs):
                losses = []
                for batch in self._minibatches():
                    of_logits, of_values, loss = self._loss(batch, passes)
                    losses.append(loss)
                    gradients = passes.backward(of_logits, of_values)
                    _clip(gradients, self.max_grad_norm)
                    optimiser.step()
                epochs.append(losses)
        self._n_updates += self.n_epochs
        mean, buffer = Loss(*np.mean(epochs, axis=(0, 1))), self.rollout_buffer
        logged = {
            "entropy_loss": -mean.entropy,
            "policy_gradient_loss": mean.policy,
            "value_loss": mean.value,
            "approx_kl": Loss(*np.mean(epochs[-1], axis=0)).kl,
            "clip_fraction": mean.clipped,
            "loss": loss.policy - self.ent_coef * loss.entropy + self.vf_coef * loss.value,
            "explained_variance": explained_variance(buffer.values.ravel(), buffer.returns.ravel()),
            "n_updates": self._n_updates,
            "clip_range": self._clip_range(),
        }
        for name, value in logged.items():
            self.logger.record(f"train/{name}", value)

    def gradient_norms(self) -> tuple[float, ...]:
        """The lengths of the actor's and the critic's share of a minibatch's gradient, before clipping."""
        with self._passes() as passes:
            of_logits, of_values, _ = self._loss(next(self._minibatches()), passes)
            shares = (of_logits, 0 * of_values), (0 * of_logits, of_values)
            return tuple(_length(passes.backward(*share, again=True)) for share in shares)

    def _minibatches(self) -> Iterator[Samples]:
        """In the stock buffer's order, which numbers the samples by game and then by step."""
        buffer: Any = self.rollout_buffer
        games, steps = np.divmod(np.random.permutation(self.n_steps * self.n_envs), self.n_steps)  # noqa: NPY002
        names = ("observations", "action_masks", "actions", "log_probs", "advantages", "returns")
        columns = [
            array.reshape(len(games), *array.shape[2:]) for array in (getattr(buffer, n) for n in names)
        ]
        order = steps * self.n_envs + games
        for start in range(0, len(order), self.batch_size):
            yield Samples(
                *(column.take(order[start : start + self.batch_size], axis=0) for column in columns)
            )

    def _loss(self, batch: Samples, passes: Passes) -> tuple[np.ndarray, np.ndarray, Loss]:
        if self.thinning < 1:
            drawn = draw_rows(batch.advantages, batch.log_probs, self.thinning, np.random.random())  # noqa: NPY002
        else:
            drawn = all_rows(len(batch.boards))
        outputs = passes.forward(batch.boards.take(drawn.rows, axis=0))
        return ppo_loss(batch, drawn, *outputs, self._clip_range(), self.ent_coef, self.vf_coef)

    def _passes(self) -> Passes:
        return Passes(self.policy.network, int(self.thinning * self.batch_size))

    def _clip_range(self) -> float:
        return self.clip_range(self._current_progress_remaining)  # type: ignore[operator]


def _length(gradients: list[Tensor]) -> float:
    return float(torch.nn.utils.get_total_norm(gradients, foreach=True))


def _clip(gradients: list[Tensor], longest: float) -> None:
    """As `clip_grad_norm_`, without its overhead."""
    if not (factor := longest / (_length(gradients) + 1e-6)) >= 1:
        torch._foreach_mul_(gradients, factor)
