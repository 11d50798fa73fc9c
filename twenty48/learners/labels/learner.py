"""Making a dataset as a run: a shard a step, so that memory is flat and a stop loses one shard at most."""

from pathlib import Path
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.data.crowded import with_crowded_rows
from twenty48.data.dataset import Dataset, Manifest, Shard, write_shard
from twenty48.data.labelling import BoltzmannAgent, collect, label
from twenty48.data.rows import Rows
from twenty48.game.generators import Stream, stream_seeds
from twenty48.learners.base import Learner, Metrics
from twenty48.learners.labels.settings import LabelsRun
from twenty48.learners.settings import AUTO_DEPTH
from twenty48.learners.state import State
from twenty48.search.expectimax import SearchAgent
from twenty48.storage import record
from twenty48.storage.files import write_json

_MOST_EMPTY_SHARDS = 200  # in a row


class LabelsLearner(Learner):
    config_class = LabelsRun
    config: LabelsRun
    unit = "Rows"
    product = "dataset"
    uses_torch = False

    def __init__(self, config: LabelsRun, folder: Path) -> None:
        super().__init__(config, folder)
        self.labels = config.labels
        self.teacher = self.player = self.labels.teacher.load(config.game)
        has_depth = self.teacher.searches or isinstance(self.labels.teacher.depth, int)
        if self.labels.plays_shallower and has_depth:
            self.player = self.labels.teacher.model_copy(update={"depth": self.labels.play_depth}).load(
                config.game
            )
        self.noise = self.labels.noise if self.player.gives_values else 0
        self.source = Dataset(self.labels.relabel, config.game) if self.labels.relabel else None
        self.shards: list[Shard] = []

    @property
    def finished(self) -> bool:
        exhausted = self.source is not None and len(self.shards) == len(self.source.manifest.shards)
        return exhausted or super().finished

    def advance(self) -> Metrics:
        number = len(self.shards)
        rows, metrics = self._boards(number)
        if self.source or self.noise or self.labels.crowded.starts or self.player is not self.teacher:
            rows = label(self.teacher, rows, turn_boards=self.labels.turn_boards)
        self.shards.append(write_shard(self.folder, number, rows))
        self.steps += rows.size
        latest_rows = sum(shard.rows for shard in self.shards[-_MOST_EMPTY_SHARDS:])
        if number >= _MOST_EMPTY_SHARDS and not latest_rows and not self.source:
            raise InputError(f"{_MOST_EMPTY_SHARDS} shards in a row kept no board: raise labels.keep")
        return {**metrics, "labels/shards": len(self.shards)} if rows.size else {}

    def _boards(self, number: int) -> tuple[Rows, Metrics]:
        labels, random = self.labels, np.random.default_rng([self.config.seed, Stream.LABELLING, number])

        def keep(boards: np.ndarray) -> np.ndarray:
            return random.random(len(boards)) < labels.keep

        if self.source:
            rows = self.source.shard(number)
            self.source.shard.cache_clear()  # each is read once
            return rows.take(keep(rows.boards)), {}
        first = number * labels.games_per_shard
        seeds = stream_seeds(Stream.LABELLING, self.config.seed, labels.games_per_shard, first=first)
        player = BoltzmannAgent(self.player, self.noise, random) if self.noise else self.player
        rows, metrics = collect(player, seeds, keep, game=self.config.game)
        rows = with_crowded_rows(player, rows, len(seeds), labels.crowded, random, self.config.game)
        return rows._replace(games=rows.games + first), metrics

    def state(self) -> State:
        return State({}, {"shards": [shard.model_dump() for shard in self.shards]})

    def restore(self, state: State) -> None:
        self.shards = [Shard(**shard) for shard in state.facts["shards"]]
        self.steps = sum(shard.rows for shard in self.shards)

    def save(self) -> None:
        teacher = self.labels.teacher.model_dump(exclude={"timeout"})
        if isinstance(self.teacher, SearchAgent):
            teacher["depth"] = self.teacher.search.depth
        elif teacher["depth"] == "auto":
            teacher["depth"] = AUTO_DEPTH if self.teacher.searches else None
        if isinstance(teacher["agent"], str):  # by its content, not by where it lay
            teacher["agent"] = record.read_info(self.folder).settings["labels.teacher.agent"]
        has_values, objective = self.teacher.gives_values, self.teacher.objective
        manifest = Manifest(
            teacher=teacher,
            game=self.config.game,
            has_values=has_values,
            objective=objective,
            shards=self.shards,
        )
        write_json(self.folder / record.DATASET, "dataset", manifest.model_dump())

    def summary(self) -> dict[str, Any]:
        return {"rows": self.steps, "held_out_rows": sum(shard.held_out for shard in self.shards)}
