"""Keys of a PPO run. conf/learner/ppo.yaml and docs/ppo.md say what they mean."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator
from stable_baselines3.common.callbacks import BaseCallback

from twenty48.core.errors import InputError
from twenty48.core.parts import Part
from twenty48.core.settings import Count, Fraction, NonNegative, Positive, Settings
from twenty48.envs.rewards import RewardWeights, Term, shipped_term
from twenty48.envs.starts import StartsPart
from twenty48.game.settings import Game
from twenty48.learners.ppo.losses import OUR_TERMS
from twenty48.learners.ppo.own_losses import Loss
from twenty48.learners.ppo.policy import PolicyNetwork
from twenty48.learners.start_from import NetworkRun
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
    _idle: tuple[str, ...] = ()  # keys of the terms that `losses` has replaced or removed

    def unused(self) -> Collection[str]:
        return self._idle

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


class PPORun(NetworkRun):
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
    starts: StartsPart | None = None
    thinning: Annotated[Fraction, Field(gt=0)] = 1
    callbacks: dict[str, Callback]
    losses: dict[str, Loss | None] = {}  # noqa: RUF012 (pydantic copies defaults)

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

    @field_validator("losses")
    @classmethod
    def _without_removed_terms(cls, losses: dict[str, Loss | None]) -> dict[str, Loss | None]:
        """null removes one of ours, or one that another arm has added."""
        for name in losses.keys() - OUR_TERMS:
            if losses[name] is None and (meant := get_close_matches(name.lower(), OUR_TERMS, cutoff=0.7)):
                raise ValueError(f"there is no term {name} to remove: ours is called {meant[0]}")
        if losses.keys() >= {*OUR_TERMS} and not any(losses.values()):
            raise ValueError("every term is removed, so nothing would be learnt")
        # Sorted, because the order of a sum decides its rounding, and is no part of a run's identity.
        return {name: losses[name] for name in sorted(losses) if losses[name] or name in OUR_TERMS}

    @model_validator(mode="after")
    def _keys_of_terms_act(self) -> Self:
        removed = {name for name, loss in self.losses.items() if loss is None}
        if "value" in self.losses and self.ppo.clip_range_vf is not None:
            raise ValueError("ppo.clip_range_vf clips our value term, and losses.value takes that term out")
        if "entropy" in removed and self.schedule.for_entropy:
            raise ValueError("schedule.entropy=true needs an entropy term, and losses.entropy removes it")
        is_idle = {
            "clip_range": "policy" in self.losses,
            "vf_coef": "value" in removed,
            "ent_coef": "entropy" in removed,
        }
        self.ppo._idle = tuple(key for key in is_idle if is_idle[key])
        for loss in filter(None, self.losses.values()):
            loss.belongs_to(self.network, kernels=self.kernels, thinned=self.thinning < 1)
        return self

    def card_memory(self) -> int:
        rollout = 150 * self.ppo.rollout  # as played, and shuffled
        return rollout + self.network.training_memory(self.game, max(self.ppo.batch_size, self.ppo.n_envs))

    def gains_from_a_gpu(self) -> bool:
        """A small published network's kernels are quick, and a sweep can give a job to every core."""
        return self.network.factory is not ConvNetwork or self.network["channels"] > _MOST_CHANNELS_ON_A_CPU

    def implied_parts(self) -> list[Part]:
        return [shipped_term(name) for name in self.reward if name not in self.terms]
