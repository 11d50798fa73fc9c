"""Settings of a run that makes a dataset."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from twenty48.config.base import Count, Fraction, Positive, Settings, Source
from twenty48.config.run import RunConfig
from twenty48.config.teacher import Depth

Share = Annotated[Fraction, Field(gt=0)]


class AgentChoice(Settings):
    """An agent and its options. One that is null keeps the agent's own default."""

    agent: Source
    depth: Depth | None = None
    cutoff: Fraction | None = None
    timeout: Positive | None = None


class Labels(Settings):
    teacher: AgentChoice
    player: AgentChoice | None
    relabel: Source | None
    turn_boards: bool
    keep: Share
    late_keep: Share | None
    late_from: Count
    games_per_shard: Annotated[Count, Field(le=100_000)]

    @model_validator(mode="after")
    def _one_source_of_boards(self) -> Self:
        if self.player and self.relabel:
            raise ValueError("boards come from `player` or from `relabel`, not both")
        return self


class LabelsRun(RunConfig):
    learner_class = "twenty48.data.learner:LabelsLearner"

    labels: Labels

    def code_modules(self) -> list[str]:
        return [*super().code_modules(), "twenty48.teacher.agent"]
