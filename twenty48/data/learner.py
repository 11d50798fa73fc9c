"""Making a dataset as a run: a shard a step, so that memory is flat and a stop loses one shard at most."""

from pathlib import Path
from typing import Any

import numpy as np

from twenty48 import record
from twenty48.config.labels import LabelsRun
from twenty48.data.dataset import Dataset, Manifest, Shard, write_manifest, write_shard
from twenty48.data.labelling import Erring, chosen_agent, collect, label
from twenty48.data.rows import Rows
from twenty48.evaluation.scores import recent_play
from twenty48.game.generators import Stream, stream_seeds
from twenty48.learner import Learner, Metrics, State


class LabelsLearner(Learner):
    def __init__(self, config: LabelsRun, folder: Path) -> None:
        self.config, self.labels, self.folder = config, config.labels, folder
        self.teacher = chosen_agent(self.labels.teacher)
        self.player, choice = self.teacher, self.labels.teacher
        if self.labels.play_depth and choice.depth and self.labels.play_depth < choice.depth:
            self.player = chosen_agent(choice.model_copy(update={"depth": self.labels.play_depth}))
        self.noise = self.labels.noise if self.player.gives_values else 0
        self.source = Dataset(self.labels.relabel) if self.labels.relabel else None
        self.shards: list[Shard] = []
        self.steps = 0

    @property
    def finished(self) -> bool:
        exhausted = self.source is not None and len(self.shards) == len(self.source.manifest.shards)
        return exhausted or self.steps >= self.config.steps

    def advance(self) -> Metrics:
        number = len(self.shards)
        rows, metrics = self._boards(number)
        if self.source or self.noise or self.player is not self.teacher:
            rows = label(self.teacher, rows, turn_boards=self.labels.turn_boards)
        self.shards.append(write_shard(self.folder, number, rows))
        self.steps += rows.size
        return {**metrics, "labels/shards": len(self.shards)} if rows.size else {}

    def _boards(self, number: int) -> tuple[Rows, Metrics]:
        labels, random = self.labels, np.random.default_rng([self.config.seed, Stream.LABELLING, number])

        def keep(boards: np.ndarray) -> np.ndarray:
            share: Any = labels.keep
            if labels.late_keep:
                share = np.where(
                    boards.max(axis=(1, 2)) >= np.log2(labels.late_from), labels.late_keep, share
                )
            return random.random(len(boards)) < share

        if self.source:
            rows = self.source.shard(number)
            self.source.shard.cache_clear()  # each is read once
            return rows.take(keep(rows.boards)), {}
        first = number * labels.games_per_shard
        seeds = stream_seeds(Stream.LABELLING, self.config.seed, labels.games_per_shard, first=first)
        player = Erring(self.player, self.noise, random) if self.noise else self.player
        rows, games = collect(player, seeds, keep)
        return rows._replace(games=rows.games + first), recent_play(games.score, games.max_tile)

    def state(self) -> State:
        return State({}, {"shards": [shard.model_dump() for shard in self.shards]})

    def restore(self, state: State) -> None:
        self.shards = [Shard(**shard) for shard in state.facts["shards"]]
        self.steps = sum(shard.rows for shard in self.shards)

    def save(self) -> None:
        teacher = self.labels.teacher.model_dump()
        if (self.folder / record.RUN).exists():  # it names the teacher by content, not by where it lay
            teacher["agent"] = record.read_info(self.folder).settings["labels.teacher.agent"]
        has_values, objective = self.teacher.gives_values, self.teacher.objective
        write_manifest(
            self.folder,
            Manifest(teacher=teacher, has_values=has_values, objective=objective, shards=self.shards),
        )

    def summary(self) -> dict[str, Any]:
        return {"rows": self.steps, "held_out_rows": sum(shard.held_out for shard in self.shards)}
