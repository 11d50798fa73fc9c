"""Settings of distillation."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from twenty48.core.settings import Count, Fraction, GameCount, NonNegative, Positive, Settings, Whole
from twenty48.data.crowded import Crowded
from twenty48.evaluation.objective import Objective
from twenty48.game.settings import STANDARD, Game
from twenty48.learners.settings import AgentChoice, DatasetSource
from twenty48.learners.start_from import NetworkRun
from twenty48.networks.contract import Network
from twenty48.networks.devices import require_bf16
from twenty48.networks.optimisers import Optimiser
from twenty48.networks.schedules import Schedule

Batch = Annotated[Count, Field(le=2**20)]


class Calibration(Settings):
    """A logit that lies `gap` behind the best counts as `gap ** power / temperature` behind."""

    temperature: Annotated[Positive, Field(ge=1e-3, le=1e3)] = 1
    power: Annotated[Positive, Field(le=10)] = 1


class StudentSpec(Settings):
    """The spec in a student's model.json."""

    network: Network
    game: Game = STANDARD
    canonical: bool
    has_values: bool = True  # false if the value head was never trained
    calibration: Calibration = Calibration()
    objective: Objective = Objective()  # of the value head
    downgrade: bool = False
    relative_values: bool = True
    logit_share: NonNegative = 0  # of a move's value, that one logit stands for


class Data(Settings):
    source: DatasetSource
    weight: Positive


class Loss(Settings):
    targets: Literal["hard", "soft"]
    temperature: Positive
    regret_weight: NonNegative = 0
    value_weight: NonNegative
    value_ranking: NonNegative = 0
    value_target: Literal["auto", "returns", "action_values"]

    def unused(self) -> Collection[str]:
        keys = []
        if self.targets == "hard" and not self.regret_weight:
            keys.append("temperature")
        if self.targets == "hard" or not self.value_weight or self.value_target == "returns":
            keys.append("value_ranking")
        if not self.value_weight:
            keys.append("value_target")
        return keys


class Dagger(Settings):
    share: Annotated[Fraction, Field(lt=1)]
    start: Fraction
    rounds: Count
    games: GameCount
    keep: Annotated[Fraction, Field(gt=0)]
    tail: Annotated[Whole, Field(le=10_000)]
    crowded: Crowded = Crowded()
    turn_boards: bool
    capacity: Count

    @model_validator(mode="after")
    def _pool_holds_a_round(self) -> Self:
        if self.share and (rows := self.games * self.crowded.most_rows_a_game) > self.capacity:
            raise ValueError(
                f"crowded.starts adds up to {rows:,} rows a round, and capacity is {self.capacity:,}"
            )
        return self

    def unused(self) -> Collection[str]:
        return () if self.share else type(self).model_fields.keys() - {"share"}


class Checks(Settings):
    times: Count
    games: GameCount
    own_games: GameCount
    boards: Count
    calibrate: bool

    outside_identity = ("times", "games")  # they decide only how finely the learning curve is measured


class Distill(Settings):
    teacher: AgentChoice | None
    data: Annotated[dict[str, Data], Field(min_length=1)]
    first_sample: Whole = 0
    symmetry: Literal["none", "augment", "canonical"]
    downgrade: bool
    relative_values: bool = True  # conf/ lacks it: only earlier runs, which must resume, have false
    precision: Literal["bf16", "tf32", "float32"]
    compile: bool | Literal["auto"]
    loss: Loss
    learning_rate: Positive
    warmup_steps: Whole
    decay_vectors: bool = False
    max_grad_norm: Positive
    batch_size: Batch
    micro_batch: Batch
    dagger: Dagger
    checks: Checks

    @model_validator(mode="after")
    def _has_a_teacher_if_needed(self) -> Self:
        if not self.teacher and (self.dagger.share or self.checks.calibrate):
            raise ValueError("DAgger and calibration need distill.teacher")
        return self

    def unused(self) -> Collection[str]:
        return () if self.loss.value_weight else ("relative_values",)


class DistillRun(NetworkRun):
    after_training = ("distill.checks.own_games", "distill.checks.boards", "distill.checks.calibrate")

    optimiser: Optimiser
    schedule: Schedule
    distill: Distill

    @property
    def turns_boards(self) -> bool:
        return self.distill.symmetry == "canonical" or super().turns_boards

    def card_memory(self) -> int:
        return self.network.training_memory(self.game, min(self.distill.batch_size, self.distill.micro_batch))

    def preflight(self) -> None:
        if self.distill.precision == "bf16" and self.device != "cpu":
            require_bf16(self.device)
