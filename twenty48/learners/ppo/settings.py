"""Keys of a PPO run. conf/learner/ppo.yaml and docs/ppo.md say what they mean."""

from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import Field, model_validator
from stable_baselines3.common.callbacks import BaseCallback

from twenty48.core.errors import InputError
from twenty48.core.parts import Part
from twenty48.core.settings import Count, Fraction, NonNegative, Positive, Settings
from twenty48.envs.rewards import RewardWeights, Term, shipped_term
from twenty48.game.settings import Game
from twenty48.learners.ppo.policy import PolicyNetwork
from twenty48.learners.settings import RunConfig
from twenty48.networks.conv import ConvNetwork
from twenty48.networks.optimisers import Optimiser
from twenty48.networks.schedules import Schedule, constant

_MAX_ROLLOUT = 2**24
_MOST_CHANNELS_ON_A_CPU = 64


class Algorithm(Settings):
    """MaskablePPO's arguments under SB3's names, and the number of environments."""

    n_envs: Annotated[Count, Field(le=65536)]
    n_steps: Count
    batch_size: Annotated[Count, Field(ge=2)]
    n_epochs: Count
    learning_rate: Positive
    gamma: Fraction
    gae_lambda: Fraction
    clip_range: Positive
    ent_coef: NonNegative
    vf_coef: NonNegative
    max_grad_norm: Positive
    clip_range_vf: Positive | None = None
    target_kl: Positive | None = None
    normalize_advantage: bool = True

    @property
    def rollout(self) -> int:
        return self.n_envs * self.n_steps

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        rollout = f"n_envs * n_steps = {self.rollout:,}"
        if self.rollout > _MAX_ROLLOUT:
            raise ValueError(f"{rollout} is above the limit of {_MAX_ROLLOUT:,}")
        if self.normalize_advantage and self.rollout % self.batch_size == 1:  # whose deviation is NaN
            raise ValueError(f"{rollout} with batch_size={self.batch_size} leaves a minibatch of one sample")
        return self


class Callback(Part):
    def build(self) -> BaseCallback:
        callback = self.factory(**self.arguments)
        self.expect(isinstance(callback, BaseCallback), "make an SB3 BaseCallback", callback)
        return callback

    def check(self, game: Game) -> None:
        self.build()


class PPOSchedule(Schedule):
    own_keys = ("entropy",)

    @property
    def for_entropy(self) -> bool:
        """True if the entropy coefficient follows the schedule too."""
        return self.root.get("entropy", False)

    def unused(self) -> Collection[str]:
        return () if self.for_entropy and self.factory is not constant else ("entropy",)

    def check(self, game: Game) -> None:
        if not isinstance(self.for_entropy, bool):
            raise InputError(f"entropy={self.for_entropy}: should be true or false")
        super().check(game)


class Normalisation(Settings):
    enabled: bool
    clip: Positive

    def unused(self) -> Collection[str]:
        return () if self.enabled else ("clip",)


class PPORun(RunConfig):
    ppo: Algorithm
    optimiser: Optimiser
    schedule: PPOSchedule
    network: PolicyNetwork
    reward: RewardWeights
    terms: dict[str, Term]
    reward_scale: Positive
    vecnormalize: Normalisation
    late_starts: Annotated[Fraction, Field(lt=1)]
    retries: Annotated[Fraction, Field(lt=1)] = 0
    thinning: Annotated[Fraction, Field(gt=0)] = 1
    callbacks: dict[str, Callback]

    @model_validator(mode="before")
    @classmethod
    def _without_idle_parts(cls, values: Any) -> Any:
        """A term of weight 0 and a callback that is null are not even imported."""
        reward, terms, callbacks = (values.get(key) for key in ("reward", "terms", "callbacks"))
        if not all(isinstance(node, dict) for node in (reward, terms, callbacks)):
            return values
        for name in reward.keys() - terms.keys():
            shipped_term(name)
        if weightless := terms.keys() - reward.keys():
            raise ValueError(f"the term {min(weightless)} needs a weight: add reward.{min(weightless)}")
        return values | {
            "terms": {name: term for name, term in terms.items() if reward.get(name)},
            "callbacks": {name: callback for name, callback in callbacks.items() if callback is not None},
        }

    def gains_from_a_gpu(self) -> bool:
        """A small published network's kernels are quick, and a sweep can give a job to every core."""
        return self.network.factory is not ConvNetwork or self.network["channels"] > _MOST_CHANNELS_ON_A_CPU

    def implied_parts(self) -> list[Part]:
        return [shipped_term(name) for name in self.reward if name not in self.terms]
