"""Settings of a run that makes a dataset."""

from collections.abc import Collection
from typing import Annotated

from pydantic import Field

from twenty48.core.settings import Count, Fraction, Settings
from twenty48.data.crowded import Crowded
from twenty48.learners.settings import AUTO_DEPTH, AgentChoice, DatasetSource, RunConfig
from twenty48.search.settings import Depth

_LEAST_KEPT = 1e-4  # less would hardly ever fill a dataset


class Labels(Settings):
    teacher: AgentChoice
    play_depth: Depth | None
    relabel: DatasetSource | None
    turn_boards: bool
    noise: Fraction
    keep: Annotated[Fraction, Field(ge=_LEAST_KEPT)]
    crowded: Crowded = Crowded()
    games_per_shard: Annotated[Count, Field(le=100_000)]

    @property
    def plays_shallower(self) -> bool:
        depth = AUTO_DEPTH if self.teacher.depth == "auto" else self.teacher.depth
        return bool(self.play_depth and depth and self.play_depth < depth)

    def unused(self) -> Collection[str]:
        if self.relabel:
            return ("play_depth", "noise", "crowded", "games_per_shard")
        if self.plays_shallower:
            return ()
        return ("play_depth",) if self.noise or self.crowded.starts else ("play_depth", "turn_boards")


class LabelsRun(RunConfig):
    labels: Labels
