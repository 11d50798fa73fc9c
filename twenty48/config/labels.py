"""Settings of a run that makes a dataset."""

from typing import Annotated

from pydantic import Field

from twenty48.config.base import AgentSource, Count, DatasetSource, Fraction, Positive, Settings
from twenty48.config.run import RunConfig
from twenty48.config.teacher import Depth

Share = Annotated[Fraction, Field(gt=0)]


class AgentChoice(Settings):
    """An agent and its options. One that is null keeps the agent's own default."""

    agent: AgentSource
    depth: Depth | None = None
    cutoff: Fraction | None = None
    timeout: Positive | None = None


class Labels(Settings):
    teacher: AgentChoice
    play_depth: Depth | None
    relabel: DatasetSource | None
    turn_boards: bool
    noise: Fraction = 0
    keep: Share
    late_keep: Share | None
    late_from: Count
    games_per_shard: Annotated[Count, Field(le=100_000)]


class LabelsRun(RunConfig):
    learner_class = "twenty48.data.learner:LabelsLearner"

    labels: Labels

    def code_modules(self) -> list[str]:
        return [*super().code_modules(), "twenty48.teacher.agent"]
