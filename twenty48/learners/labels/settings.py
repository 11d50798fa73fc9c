"""Settings of a run that makes a dataset."""

from collections.abc import Collection
from typing import Annotated, Self

from pydantic import Field, model_validator

from twenty48.core.settings import Count, Fraction, Settings
from twenty48.data.crowded import Crowded
from twenty48.learners.settings import AUTO_DEPTH, AgentChoice, DatasetSource, RunConfig
from twenty48.search.settings import Depth

_LEAST_KEPT = 1e-4  # less would hardly ever fill a dataset
_MOST_CROWDED_ROWS = 20_000_000  # a shard is made in memory, where these take a few GB


class Labels(Settings):
    teacher: AgentChoice
    play_depth: Depth | None
    relabel: DatasetSource | None
    turn_boards: bool
    noise: Fraction
    keep: Annotated[Fraction, Field(ge=_LEAST_KEPT)]
    crowded: Crowded = Crowded()
    games_per_shard: Annotated[Count, Field(le=100_000)]

    @model_validator(mode="after")
    def _shards_fit_in_memory(self) -> Self:
        if (rows := self.games_per_shard * self.crowded.most_rows_a_game) > _MOST_CROWDED_ROWS:
            raise ValueError(
                f"crowded adds up to {rows:,} rows to a shard, and the most is {_MOST_CROWDED_ROWS:,}: "
                "lower crowded.starts, crowded.moves or games_per_shard"
            )
        return self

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
