"""Settings of distillation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from twenty48.config.base import (
    Count,
    DatasetSource,
    Fraction,
    ModelSource,
    NonNegative,
    Positive,
    Settings,
    Whole,
)
from twenty48.config.labels import AgentChoice, Share
from twenty48.config.run import Games, RunConfig
from twenty48.config.teacher import Objective

Width = Annotated[Count, Field(le=8192)]
Batch = Annotated[Count, Field(le=2**20)]
Beta = Annotated[Fraction, Field(lt=1)]


class AfterstateShape(Settings):
    kind: Literal["afterstate"]
    widths: Annotated[list[Width], Field(min_length=1, max_length=16)]


class TransformerShape(Settings):
    kind: Literal["transformer"]
    width: Width
    blocks: Annotated[Count, Field(le=64)]
    heads: Count
    mlp_ratio: Annotated[Count, Field(le=16)]
    move_features: bool

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} should be a multiple of heads {self.heads}")
        return self


Network = Annotated[AfterstateShape | TransformerShape, Field(discriminator="kind")]


class Calibration(Settings):
    """A logit that lies `gap` behind the best counts as `gap ** power / temperature` behind."""

    temperature: Annotated[Positive, Field(ge=1e-3, le=1e3)] = 1
    power: Annotated[Positive, Field(le=10)] = 1


class StudentSpec(Settings):
    """The spec in a student's model.json."""

    network: Network
    canonical: bool
    has_values: bool = True  # false if the value head was never trained
    calibration: Calibration = Calibration()
    objective: Objective = Objective()  # of the value head
    downgrade: bool = False
    # The share of a move's value that one logit stands for. None in format 1, whose value head is in points.
    logit_share: NonNegative | None = None


class Data(Settings):
    source: DatasetSource
    weight: Positive


class Loss(Settings):
    targets: Literal["hard", "soft"]
    temperature: Positive
    value_weight: NonNegative
    value_target: Literal["returns", "action_values"]


class Optimiser(Settings):
    name: Literal["adamw", "soap"]
    learning_rate: Positive
    betas: tuple[Beta, Beta]
    weight_decay: NonNegative
    max_grad_norm: Positive
    batch_size: Batch
    micro_batch: Batch
    warmup_steps: Whole
    final_share: Fraction
    seconds: Positive | None


class Dagger(Settings):
    share: Annotated[Fraction, Field(lt=1)]
    start: Fraction
    rounds: Count
    games: Games
    keep: Share
    tail: Annotated[Whole, Field(le=10_000)]
    turn_boards: bool
    capacity: Count


class Checks(Settings):
    times: Count
    games: Games
    own_games: Games
    boards: Count
    calibrate: bool


class Distill(Settings):
    teacher: AgentChoice | None
    data: Annotated[dict[str, Data], Field(min_length=1)]
    start_from: ModelSource | None
    symmetry: Literal["none", "augment", "canonical"]
    downgrade: bool = False
    precision: Literal["auto", "bf16", "float32"]
    compile: bool | Literal["auto"]
    loss: Loss
    optimiser: Optimiser
    dagger: Dagger
    checks: Checks

    @model_validator(mode="after")
    def _has_a_teacher_if_needed(self) -> Self:
        if not self.teacher and (self.dagger.share or self.checks.calibrate):
            raise ValueError("DAgger and calibration need distill.teacher")
        return self


class DistillRun(RunConfig):
    learner_class = "twenty48.distill.learner:DistillLearner"
    uses_torch = True

    network: Network
    distill: Distill

    def code_modules(self) -> list[str]:
        return [*super().code_modules(), "twenty48.teacher.agent"]
