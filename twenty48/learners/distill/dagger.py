"""DAgger: the teacher's labels for boards that the student reaches itself."""

import numpy as np

from twenty48.data.crowded import with_crowded_rows
from twenty48.data.labelling import collect, label
from twenty48.data.rows import Rows, blank_rows, joined
from twenty48.evaluation.agent import Agent
from twenty48.game.generators import Stream, stream_seeds
from twenty48.learners.distill.settings import Dagger


class DaggerPool:
    def __init__(self, settings: Dagger, seed: int) -> None:
        self.settings, self._seed = settings, seed
        self.rows, self.rounds = blank_rows(0), 0

    def rounds_due(self, progress: float) -> int:
        start, rounds = self.settings.start, self.settings.rounds if self.settings.share else 0
        return sum(progress >= start + (1 - start) * done / rounds for done in range(rounds))

    def play_round(self, student: Agent, teacher: Agent) -> None:
        settings, random = self.settings, np.random.default_rng([self._seed, Stream.DAGGER, self.rounds])
        seeds = stream_seeds(Stream.DAGGER, self._seed, settings.games, first=self.rounds * settings.games)
        rows, _ = collect(
            student, seeds, lambda boards: random.random(len(boards)) < settings.keep, tail=settings.tail
        )
        rows = with_crowded_rows(student, rows, len(seeds), settings.crowded, random, student.game_to_play())
        rows.returns[:] = np.nan  # the student's own returns say nothing of the teacher's
        rows = rows.take(random.permutation(rows.size)[-settings.capacity :])  # label no more than fit
        rows = label(teacher, rows, turn_boards=settings.turn_boards)
        self.rows = joined([self.rows, rows]).take(slice(-settings.capacity, None))
        self.rounds += 1

    def draw(self, batch_size: int, random: np.random.Generator) -> Rows:
        """DAgger's share of a batch. It is empty before the first round."""
        count = int(self.settings.share * batch_size) if self.rows.size else 0
        return self.rows.take(random.integers(max(1, self.rows.size), size=count))
