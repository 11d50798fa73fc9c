"""Keys of a PPO run. conf/learner/ppo.yaml and docs/ppo.md say what they mean."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from twenty48.config.base import Count, Fraction, NonNegative, Positive, Settings
from twenty48.config.reward import RewardWeights, term_module
from twenty48.config.run import RunConfig

_MAX_ROLLOUT = 2**24

Width = Annotated[Count, Field(le=4096)]
Layers = Annotated[tuple[Width, ...], Field(max_length=8)]


class ConvModel(Settings):
    network_class: ClassVar[str] = "twenty48.nets.conv:ConvActorCritic"

    kind: Literal["conv"]
    channels: Annotated[Count, Field(le=512)]
    features: Width
    actor: Layers
    critic: Layers
    shared: bool


class AfterstateModel(Settings):
    network_class: ClassVar[str] = "twenty48.nets.afterstate_policy:AfterstateActorCritic"

    kind: Literal["afterstate"]
    hidden: Annotated[Layers, Field(min_length=1)]
    canonical: bool
    levels: bool = False


def _by_kind(values: Any) -> Any:
    """Choose the class here, because a union's errors would name keys that nobody can type."""
    if isinstance(values, Settings):
        return values
    afterstate = isinstance(values, dict) and values.get("kind") == "afterstate"
    return (AfterstateModel if afterstate else ConvModel).model_validate(values)


Model = Annotated[ConvModel | AfterstateModel, BeforeValidator(_by_kind)]


class ModelSpec(Settings):
    """What model.json holds."""

    model: Model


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

    @property
    def rollout(self) -> int:
        return self.n_envs * self.n_steps

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        rollout = f"n_envs * n_steps = {self.rollout:,}"
        if self.rollout > _MAX_ROLLOUT:
            raise ValueError(f"{rollout} is above the limit of {_MAX_ROLLOUT:,}")
        if self.rollout % self.batch_size == 1:  # SB3 would divide by its deviation, which is NaN
            raise ValueError(f"{rollout} with batch_size={self.batch_size} leaves a minibatch of one sample")
        return self


class Optimiser(Settings):
    name: Literal["adam", "soap"] = "adam"
    weight_decay: NonNegative = 0.0


class Schedule(Settings):
    shape: Literal["constant", "linear", "cosine"]
    end: Fraction
    entropy: bool = False


class Normalisation(Settings):
    enabled: bool
    clip: Positive


class PPORun(RunConfig):
    learner_class = "twenty48.ppo.learner:PPOLearner"
    uses_torch = True

    ppo: Algorithm
    optimiser: Optimiser = Optimiser()
    schedule: Schedule
    model: Model
    reward: RewardWeights
    reward_scale: Positive
    vecnormalize: Normalisation
    late_starts: Annotated[Fraction, Field(lt=1)]

    def code_modules(self) -> list[str]:
        network = self.model.network_class.partition(":")[0]
        return [*super().code_modules(), "twenty48.ppo.agent", network, *map(term_module, self.reward)]
