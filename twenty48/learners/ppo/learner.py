"""PPO as a learner: one rollout and one update at a time."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.utils import explained_variance

from twenty48.core import interrupt
from twenty48.core.errors import Diverged
from twenty48.envs.sb3 import Game2048VecEnv
from twenty48.evaluation.scores import recent_play
from twenty48.learners.base import Learner, Metrics
from twenty48.learners.ppo.algorithm import FastMaskablePPO
from twenty48.learners.ppo.normalising import NormalisedRewards
from twenty48.learners.ppo.policy import BoardPolicy
from twenty48.learners.ppo.settings import PPORun
from twenty48.learners.state import State, capture, restored
from twenty48.networks.agent import NetworkAgent, save_network
from twenty48.networks.kernels.allocator import keep_freed_memory
from twenty48.networks.weights import module_arrays, rebuild

_MINIBATCHES_PER_NORM = 64  # gradient norms cost about two minibatches, so short updates skip some
_NEGLIGIBLE = 1e-20


class _Dumped(KVWriter):
    """Keeps the numbers that SB3's logger is given, also when a callback dumps them."""

    def __init__(self) -> None:
        self._numbers: Metrics = {}

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        for name, value in key_values.items():
            if hasattr(value, "__float__") and np.ndim(value) == 0:
                self._numbers[name] = float(value)

    def take(self, logger: Logger) -> Metrics:
        logger.dump()
        numbers, self._numbers = self._numbers, {}
        return numbers


class PPOLearner(Learner):
    config_class = PPORun
    config: PPORun
    checkpointed = ("network", "optimiser", "games", "stopped")
    unit = "Environment steps"
    step_cost = 3

    def __init__(self, config: PPORun, folder: Path) -> None:
        super().__init__(config, folder)
        keep_freed_memory()
        self._schedule = config.schedule.function()
        self.games = Game2048VecEnv(
            config.ppo.n_envs,
            **config.game.model_dump(),
            reward=config.reward,
            terms={name: term.function() for name, term in config.terms.items()},
            reward_scale=config.reward_scale,
            late_starts=config.late_starts,
            retries=config.retries,
            starts=config.starts.function() if config.starts else None,
            observation="exponents",
        )
        self.normaliser = None
        if config.vecnormalize.enabled:
            self.normaliser = NormalisedRewards(self.games, config.vecnormalize.clip, config.ppo.gamma)
        self._env = self.normaliser or self.games
        self.model = FastMaskablePPO(
            BoardPolicy,
            self._env,
            learning_rate=lambda remaining: config.ppo.learning_rate * float(self._schedule(1 - remaining)),
            policy_kwargs={
                "network": config.network,
                "optimiser": config.optimiser,
                "rate": config.ppo.learning_rate,
                "game": config.game,
            },
            seed=config.seed,
            device=config.device,
            **config.ppo.model_dump(exclude={"n_envs", "learning_rate"}),
        )
        self._dumped = _Dumped()
        self.model.set_logger(Logger(str(folder), [self._dumped]))
        self.network, self.optimiser = self.model.policy.network, self.model.policy.optimizer
        config.load_start(self.network)
        self.callbacks = {name: callback.build() for name, callback in config.callbacks.items()}
        self.model.thinning = config.thinning
        self.model.own_terms = {
            name: loss.build(config.device) if loss else None for name, loss in config.losses.items()
        }
        _, self._callback = self.model._setup_learn(config.steps, list(self.callbacks.values()) or None)
        self._callback.on_training_start({"self": self.model, "total_timesteps": config.steps}, {})
        self.stopped = False  # by a callback

    @property
    def finished(self) -> bool:
        return self.stopped or super().finished

    def advance(self) -> Metrics:
        before = self.state()
        try:
            metrics = self._iterate()
        except interrupt.Interrupted:
            self.restore(before)
            raise
        self.steps = self.model.num_timesteps
        if self.finished:
            self._callback.on_training_end()
        return self._dumped.take(self.model.logger) | metrics

    def _iterate(self) -> Metrics:
        """One pass of the loop in MaskablePPO.learn."""
        model, ppo = self.model, self.config.ppo
        model._total_timesteps = self.config.steps  # it follows the clock in a run that `seconds` ends
        self._callback.update_locals({"total_timesteps": self.config.steps})
        # SB3 takes the progress after the rollout, which leaves a schedule to 0 no rate for its last update.
        model._update_current_progress_remaining(self.steps, self.config.steps)
        self.games.progress = 1 - model._current_progress_remaining
        if self.config.schedule.for_entropy:
            model.ent_coef = ppo.ent_coef * float(self._schedule(1 - model._current_progress_remaining))
        self.stopped = not model.collect_rollouts(
            self._env, self._callback, model.rollout_buffer, model.n_steps
        )
        rewards = {f"reward/{name}": mean for name, mean in self.games.take_term_means().items()}
        self._require_finite(rewards)
        scores, tiles = ([game[key] for game in self._recent_games] for key in ("r", "max_tile"))
        play = recent_play(scores, tiles, self.config.game)
        return play | rewards | ({} if self.stopped else self._update())

    def _update(self) -> Metrics:
        model, ppo = self.model, self.config.ppo
        metrics = {}
        minibatches = ppo.n_epochs * math.ceil(ppo.rollout / ppo.batch_size)
        if self.steps // ppo.rollout % math.ceil(_MINIBATCHES_PER_NORM / minibatches) == 0:
            metrics["train/actor_grad_norm"], metrics["train/critic_grad_norm"] = model.gradient_norms()
        metrics |= model.train()
        self._drop_negligible_moments()
        if self.normaliser:
            metrics["train/return_std"] = math.sqrt(self.normaliser.ret_rms.var)
        total = sum(weight.detach().sum().item() for weight in self.network.parameters())
        self._require_finite(metrics | {"the sum of the weights": total})
        explained = explained_variance(
            model.rollout_buffer.values.ravel(), model.rollout_buffer.returns.ravel()
        )
        if math.isfinite(explained):  # undefined when all returns are equal
            metrics["train/explained_variance"] = explained
        return {name: float(value) for name, value in metrics.items()}

    def _require_finite(self, numbers: Metrics) -> None:
        if faults := ", ".join(name for name, value in numbers.items() if not math.isfinite(value)):
            raise Diverged(f"training diverged after step {self.steps:,}: NaN or infinity in {faults}")

    def _drop_negligible_moments(self) -> None:
        """Moments for dead units would decay into denormal numbers, which are slow to compute with."""
        for state in self.optimiser.state.values():
            for name, moment in state.items():
                if name != "step" and isinstance(moment, torch.Tensor) and moment.is_floating_point():
                    state[name] = moment.hardshrink(_NEGLIGIBLE)

    @property
    def _recent_games(self) -> Any:
        """SB3's window of the last 100 games."""
        return self.model.ep_info_buffer

    def _held_by_others(self) -> dict[str, Any]:
        """What SB3, the callbacks and the loss terms keep, in forms that can be restored in place."""
        held: dict[str, Any] = {"episode_starts": self.model._last_episode_starts}
        for key, parts in {"callbacks": self.callbacks, "losses": self.model.own_terms}.items():
            held |= {f"{key}.{name}": each for name, each in parts.items() if hasattr(each, "state_dict")}
        return held | ({"vecnormalize.returns": self.normaliser.returns} if self.normaliser else {})

    def state(self) -> State:
        own, others = super().state(), capture(self._held_by_others())
        state = State(own.arrays | others.arrays, own.facts | others.facts)
        state.facts["recent_games"] = list(self._recent_games)
        if self.normaliser:
            statistics = vars(self.normaliser.ret_rms)
            state.facts["vecnormalize"] = {name: float(value) for name, value in statistics.items()}
        return state

    def restore(self, state: State) -> None:
        super().restore(state)
        restored(self._held_by_others(), state)
        self.model._last_obs, self.model.num_timesteps = self.games.observe(), self.steps
        for callback in (self._callback, *self.callbacks.values()):
            callback.n_calls, callback.num_timesteps = self.steps // self.games.num_envs, self.steps
        self._recent_games.clear()
        self._recent_games.extend(state.facts["recent_games"])
        if self.normaliser:
            for name in vars(self.normaliser.ret_rms):
                setattr(self.normaliser.ret_rms, name, np.float64(state.facts["vecnormalize"][name]))

    def live_agent(self) -> NetworkAgent:
        """Of a copy, so that a callback's hooks see only the training."""
        config = self.config
        network = rebuild(config.network, module_arrays(self.network), config.game)
        return NetworkAgent(network.to(config.device), config.game)

    def save(self) -> None:
        save_network(self.folder, self.config.network, self.network, self.config.game)
