"""sb3-contrib's MaskablePPO with a faster rollout and update. Unless thinned, they compute the same."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from twenty48.core import interrupt
from twenty48.learners.ppo.losses import Batch, LossTerm, entropy_loss, policy_loss, value_loss
from twenty48.learners.ppo.policy import BoardPolicy
from twenty48.learners.ppo.record import Record, approx_kl, measures
from twenty48.learners.ppo.sampling import sample_moves
from twenty48.learners.ppo.thinning import draw_offset, thinned
from twenty48.networks.contract import Tensors, player
from twenty48.networks.devices import uploaded
from twenty48.networks.kernels.passes import threaded


class FastMaskablePPO(MaskablePPO):
    """For a `BoardPolicy` on a `Game2048VecEnv` that observes exponents, with or without VecNormalize."""

    policy: BoardPolicy
    batch_size: int
    thinning = 1.0
    own_terms: Mapping[str, LossTerm | None] = {}  # they add to ours or replace them. None removes one

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Fill the buffer as the stock method does. Callbacks see these locals, so they have its names."""
        buffer: Any = rollout_buffer
        games: Any = env.unwrapped
        self.policy.set_training_mode(False)
        buffer.reset()
        callback.on_rollout_start()
        play = player(self.policy.network)
        uniforms = np.random.random((n_rollout_steps, env.num_envs))  # noqa: NPY002 (SB3 seeds this generator)
        new_obs: Any = self._last_obs
        for n_steps in range(n_rollout_steps):
            interrupt.check()
            action_masks = games.action_masks()
            logits, values = play(new_obs)
            actions, log_probs = sample_moves(logits, action_masks, uniforms[n_steps])
            new_obs, rewards, dones, infos = env.step(actions)
            self.num_timesteps += env.num_envs
            tensors = {"values": torch.from_numpy(values), "log_probs": torch.from_numpy(log_probs)}
            callback.update_locals(locals() | tensors)
            if not callback.on_step():
                return False
            self._update_info_buffer([infos[index] for index in dones.nonzero()[0]])
            buffer.observations[n_steps], buffer.action_masks[n_steps] = self._last_obs, action_masks
            buffer.actions[n_steps, :, 0], buffer.log_probs[n_steps] = actions, log_probs
            buffer.values[n_steps], buffer.rewards[n_steps] = values, rewards
            buffer.episode_starts[n_steps] = self._last_episode_starts
            self._last_obs, self._last_episode_starts = new_obs, dones
        buffer.pos, buffer.full = n_rollout_steps, True
        buffer.compute_returns_and_advantage(torch.from_numpy(play(new_obs)[1]), dones)
        callback.on_rollout_end()
        return True

    def train(self) -> dict[str, float]:  # type: ignore[override]
        """Several epochs of gradient steps on the rollout. Gives the update's metrics."""
        self.policy.set_training_mode(True)
        network, optimiser = self.policy.network, self.policy.optimizer
        parameters, rate = list(network.parameters()), self._now(self.lr_schedule)
        self.policy.set_rate(rate)
        rollout, record, too_far = self._rollout(), Record(), False
        with threaded(network, int(self.thinning * self.batch_size)) as forward:
            for _ in range(self.n_epochs):
                record.start_epoch()
                for samples in self._minibatches(rollout):
                    interrupt.check()
                    record.add(measured := self._backward(forward, parameters, samples))
                    if self.target_kl is not None and approx_kl(measured) > 1.5 * self.target_kl:
                        too_far = True
                        break
                    optimiser.step()
                if too_far:
                    break
            # Still inside `threaded`: torch's own threads would spin through the next rollout.
            return record.metrics(self._now(self.clip_range)) | {"train/learning_rate": rate}

    def _backward(
        self, forward: Callable[..., Any], parameters: Sequence[Tensor], samples: Tensors
    ) -> Tensors:
        """Give the parameters the clipped gradient of a minibatch's loss."""
        batch = self._batch(forward, samples)
        ours = self._our_terms(batch)
        terms = self._weighted_terms(batch, ours)
        loss = reduce(torch.add, terms.values())

        for parameter in parameters:  # `zero_grad`, without its overhead
            parameter.grad = None
        loss.backward()
        _clip_gradients(parameters, self.max_grad_norm)
        return measures(batch, ours, terms)

    def gradient_norms(self) -> tuple[float, float]:
        """The lengths of the actor's and the critic's share of a minibatch's gradient, before clipping."""
        network = self.policy.network
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]

        def norm(*names: str) -> float:
            # A term may be removed, and a network may have no critic.
            if not (losses := [terms[name] for name in names if name in terms and terms[name].requires_grad]):
                return 0.0
            gradients = torch.autograd.grad(losses, trained, retain_graph=True, materialize_grads=True)
            return _norm(gradients).item()

        with threaded(network, int(self.thinning * self.batch_size)) as forward:
            batch = self._batch(forward, next(self._minibatches(self._rollout())))
            terms = self._weighted_terms(batch, self._our_terms(batch))
            return norm("policy", "entropy"), norm("value")

    def _batch(self, forward: Callable[..., Any], minibatch: Tensors) -> Batch:
        samples = dict(minibatch)
        advantages = samples["advantages"]
        if self.normalize_advantage:
            deviation, mean = torch.std_mean(advantages)
            samples["advantages"] = (advantages - mean) / (deviation + 1e-8)
        if self.thinning < 1:
            offset = samples.pop("offset")
            # A user's term might not heed the weights, so it gets no padding.
            padded = self._has_only_our_terms and not advantages.is_cpu
            samples = thinned(samples, self.thinning, offset, padded=padded)
        else:
            samples["weights"] = torch.full_like(advantages, 1 / len(advantages))
        return Batch.of(self.policy.network, forward(samples["boards"]), samples, self._progress)

    def _our_terms(self, batch: Batch) -> Tensors:
        """They are logged even when replaced, so that arms can be compared on them."""
        return {
            "policy": policy_loss(batch, self._now(self.clip_range)),
            "value": value_loss(batch, self._now(self.clip_range_vf)),
            "entropy": entropy_loss(batch),
        }

    def _weighted_terms(self, batch: Batch, ours: Tensors) -> Tensors:
        """The loss is their sum. A term that replaces one of ours has its coefficient."""
        terms = {name: term for name, term in ours.items() if name not in self.own_terms}
        terms |= {name: term(batch) for name, term in self.own_terms.items() if term is not None}
        for name, coefficient in (("value", self.vf_coef), ("entropy", self.ent_coef)):
            if name in terms:
                terms[name] = coefficient * terms[name]
        return terms

    def _rollout(self) -> Tensors:
        """The buffer on the device, with a row for each move, by step and then by game."""
        buffer: Any = self.rollout_buffer
        arrays = {
            "boards": buffer.observations.astype(np.uint8, copy=False),
            "legal": buffer.action_masks.astype(bool),
            "actions": buffer.actions[..., 0].astype(np.int64),
            "old_log_probs": buffer.log_probs,
            "old_values": buffer.values,
            "advantages": buffer.advantages,
            "returns": buffer.returns,
        }
        return {name: uploaded(array, self.device).flatten(0, 1) for name, array in arrays.items()}

    def _minibatches(self, rollout: Tensors) -> Iterator[Tensors]:
        """One epoch, shuffled as by the stock buffer, which numbers the moves by game and then by step."""
        buffer = self.rollout_buffer
        games, steps = np.divmod(np.random.permutation(buffer.values.size), buffer.buffer_size)  # noqa: NPY002
        order = uploaded(steps * self.n_envs + games, self.device)
        shuffled = [column.index_select(0, order).split(self.batch_size) for column in rollout.values()]
        for columns in zip(*shuffled, strict=True):
            samples = dict(zip(rollout, columns, strict=True))
            if self.thinning < 1:
                samples["offset"] = draw_offset(self.device)
            yield samples

    @property
    def _has_only_our_terms(self) -> bool:
        return all(term is None for term in self.own_terms.values())

    @property
    def _progress(self) -> float:
        return 1 - self._current_progress_remaining

    def _now(self, setting: Any) -> Any:
        """SB3 keeps such settings as schedules, but a callback may set a number."""
        return setting(self._current_progress_remaining) if callable(setting) else setting


def _norm(gradients: Sequence[Tensor]) -> Tensor:
    return torch.linalg.vector_norm(torch.stack(torch._foreach_norm(list(gradients))))


def _clip_gradients(parameters: Sequence[Tensor], longest: float) -> None:
    """As `clip_grad_norm_`, whose overhead is a twentieth of a small network's update."""
    gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
    torch._foreach_mul_(gradients, (longest / (_norm(gradients) + 1e-6)).clamp(max=1))
