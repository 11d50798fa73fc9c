"""PPO as a learner: one rollout and one update at a time."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from twenty48 import interrupt
from twenty48.config.ppo import ModelSpec, PPORun
from twenty48.envs.sb3 import Game2048VecEnv
from twenty48.errors import Diverged
from twenty48.evaluation.loading import save_model
from twenty48.evaluation.scores import recent_play
from twenty48.learner import Learner, Metrics, State
from twenty48.nets.allocator import keep_freed_memory
from twenty48.nets.weights import load_module, load_optimiser, module_arrays, optimiser_arrays
from twenty48.ppo.algorithm import FastMaskablePPO
from twenty48.ppo.policy import BoardPolicy
from twenty48.ppo.schedules import rate_factor
from twenty48.storage import Arrays

_MINIBATCHES_PER_NORM = 64  # gradient norms cost about two minibatches, so short updates skip some
_NEGLIGIBLE = 1e-20


class PPOLearner(Learner):
    def __init__(self, config: PPORun, folder: Path) -> None:
        keep_freed_memory()
        self.config, self.folder, self.steps = config, folder, 0
        self.games = Game2048VecEnv(
            config.ppo.n_envs,
            reward=config.reward,
            reward_scale=config.reward_scale,
            late_starts=config.late_starts,
            observation="exponents",
        )
        self.normaliser = None
        if config.vecnormalize.enabled:
            clip, gamma = config.vecnormalize.clip, config.ppo.gamma
            self.normaliser = VecNormalize(self.games, norm_obs=False, clip_reward=clip, gamma=gamma)
        self._env = self.normaliser or self.games
        self.model = FastMaskablePPO(
            BoardPolicy,
            self._env,
            learning_rate=lambda remaining: (
                config.ppo.learning_rate * rate_factor(config.schedule, remaining)
            ),
            policy_kwargs={"model": config.model, "optimiser": config.optimiser},
            seed=config.seed,
            device=config.device,
            **config.ppo.model_dump(exclude={"n_envs", "learning_rate"}),
        )
        self.model.set_logger(Logger(None, []))  # SB3's own would make a temporary folder
        _, self._callback = self.model._setup_learn(config.steps)
        self.network, self._optimiser = self.model.policy.network, self.model.policy.optimizer
        self._optimiser.register_step_pre_hook(lambda *_: interrupt.check())

    @property
    def finished(self) -> bool:
        return self.steps >= self.config.steps

    def advance(self) -> Metrics:
        before = self.state()
        try:
            metrics = self._iterate()
        except interrupt.Interrupted:
            self.restore(before)
            raise
        self.steps = self.model.num_timesteps
        return metrics

    def _iterate(self) -> Metrics:
        """One turn of the loop in MaskablePPO.learn."""
        model, ppo = self.model, self.config.ppo
        # Moves and minibatches come from NumPy's global generator. Seeded by the step, it needs no saving.
        np.random.seed([self.config.seed, *divmod(self.steps, 2**32)])  # noqa: NPY002
        # SB3 takes the progress after the rollout, which leaves a schedule to 0 no rate for its last update.
        model._update_current_progress_remaining(self.steps, self.config.steps)
        if (schedule := self.config.schedule).entropy:
            model.ent_coef = ppo.ent_coef * rate_factor(schedule, model._current_progress_remaining)
        model.collect_rollouts(self._env, self._callback, model.rollout_buffer, ppo.n_steps)
        rewards = {f"reward/{name}": mean for name, mean in self.games.take_term_means().items()}
        self._require_finite(rewards)
        scores, tiles = ([game[key] for game in self._recent_games] for key in ("r", "max_tile"))
        training = {f"train/{name}": float(value) for name, value in self._update().items()}
        return recent_play(scores, tiles) | rewards | training

    def _update(self) -> Metrics:
        model, ppo = self.model, self.config.ppo
        metrics = {}
        minibatches = ppo.n_epochs * math.ceil(ppo.rollout / ppo.batch_size)
        if self.steps // ppo.rollout % math.ceil(_MINIBATCHES_PER_NORM / minibatches) == 0:
            metrics["actor_grad_norm"], metrics["critic_grad_norm"] = model.gradient_norms()
        model.train()
        self._drop_negligible_moments()

        logged = {key.removeprefix("train/"): value for key, value in model.logger.name_to_value.items()}
        metrics |= {key: logged[key] for key in ("value_loss", "approx_kl", "clip_fraction", "learning_rate")}
        metrics |= {"policy_loss": logged["policy_gradient_loss"], "entropy": -logged["entropy_loss"]}
        if self.normaliser:
            metrics["return_std"] = math.sqrt(self.normaliser.ret_rms.var)
        total = sum(weight.detach().sum().item() for weight in self.network.parameters())
        self._require_finite(metrics | {"the sum of the weights": total})
        if math.isfinite(logged["explained_variance"]):  # undefined when all returns are equal
            metrics["explained_variance"] = logged["explained_variance"]
        return metrics

    def _require_finite(self, numbers: Metrics) -> None:
        if faults := ", ".join(name for name, value in numbers.items() if not math.isfinite(value)):
            raise Diverged(f"training diverged after step {self.steps:,}: NaN or infinity in {faults}")

    def _drop_negligible_moments(self) -> None:
        """Moments for dead units would decay into denormal numbers, which are slow to compute with."""
        for state in self._optimiser.state.values():
            for name in state.keys() - {"step"}:
                state[name] = state[name].hardshrink(_NEGLIGIBLE)

    @property
    def _recent_games(self) -> Any:
        """SB3's window of the last 100 games."""
        return self.model.ep_info_buffer

    def _live_arrays(self) -> Arrays:
        arrays = self.games.live_arrays() | {"episode_starts": np.asarray(self.model._last_episode_starts)}
        return arrays | ({"vecnormalize.returns": self.normaliser.returns} if self.normaliser else {})

    def state(self) -> State:
        arrays = {name: array.copy() for name, array in self._live_arrays().items()}
        arrays |= module_arrays(self.network, "network.") | optimiser_arrays(self._optimiser, "optimiser.")
        facts = {"steps": self.steps, "recent_games": list(self._recent_games)}
        if self.normaliser:
            facts["vecnormalize"] = {
                name: float(value) for name, value in vars(self.normaliser.ret_rms).items()
            }
        return State(arrays, facts)

    def restore(self, state: State) -> None:
        load_module(self.network, state.arrays, "network.")
        load_optimiser(self._optimiser, state.arrays, "optimiser.")
        for name, array in self._live_arrays().items():
            array[:] = state.arrays[name]
        self.games.take_term_means()
        self.model._last_obs = self.games.observe()
        self.steps = self.model.num_timesteps = state.facts["steps"]
        self._recent_games.clear()
        self._recent_games.extend(state.facts["recent_games"])
        if self.normaliser:
            for name in vars(self.normaliser.ret_rms):
                setattr(self.normaliser.ret_rms, name, np.float64(state.facts["vecnormalize"][name]))

    def save(self) -> None:
        save_model(self.folder, "ppo", ModelSpec(model=self.config.model), module_arrays(self.network))
