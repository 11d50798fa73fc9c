"""Settings of a run that makes a dataset."""

from collections.abc import Collection
from typing import Annotated, Self

from pydantic import Field, model_validator

from twenty48.core.settings import Count, Fraction, Settings
from twenty48.data.crowded import Crowded
from twenty48.learners.settings import AUTO_DEPTH, AgentChoice, DatasetSource, RunConfig
from twenty48.search.settings import Depth

_LEAST_KEPT = 1e-4

Share = Annotated[Fraction, Field(gt=0)]


class Labels(Settings):
    teacher: AgentChoice
    play_depth: Depth | None
    relabel: DatasetSource | None
    turn_boards: bool
    noise: Fraction
    keep: Share
    late_keep: Share | None
    late_from: Count
    crowded: Crowded = Crowded()
    games_per_shard: Annotated[Count, Field(le=100_000)]

    @model_validator(mode="after")
    def _keeps_some(self) -> Self:
        if max(self.keep, self.late_keep or 0) < _LEAST_KEPT:
            raise ValueError(
                f"keep={self.keep:g} would hardly ever fill the dataset: the least is {_LEAST_KEPT:g}"
            )
        return self

    @property
    def plays_shallower(self) -> bool:
        depth = AUTO_DEPTH if self.teacher.depth == "auto" else self.teacher.depth
        return bool(self.play_depth and depth and self.play_depth < depth)

    def unused(self) -> Collection[str]:
        keys = [] if self.late_keep else ["late_from"]
        if self.relabel:
            return [*keys, "play_depth", "noise", "crowded", "games_per_shard"]
        turns = self.noise or self.crowded.starts
        return keys if self.plays_shallower else [*keys, "play_depth", *["turn_boards"] * (not turns)]


class LabelsRun(RunConfig):
    labels: Labels
