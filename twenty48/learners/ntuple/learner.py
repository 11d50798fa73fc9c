"""N-tuple training as a learner. Threads share the tables without locks."""

from pathlib import Path

import numpy as np

from twenty48.core.errors import Diverged
from twenty48.core.parts import imported
from twenty48.core.settings import checked
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.loading import save_model
from twenty48.evaluation.scores import recent_play
from twenty48.game.generators import Stream, stream_seeds
from twenty48.game.jit import parallel
from twenty48.learners.base import Learner, Metrics
from twenty48.learners.ntuple import td
from twenty48.learners.ntuple.folding import folded, unfold
from twenty48.learners.ntuple.memory import huge_zeros
from twenty48.learners.ntuple.network import BASELINE_SIZE, Network, layout
from twenty48.learners.ntuple.settings import ModelSpec, PlayedTables, Tables, TeacherRun, stored_tables
from twenty48.learners.state import State
from twenty48.search.endgames.lookup import solved
from twenty48.search.endgames.settings import Endgame
from twenty48.storage.files import Arrays, read_arrays

_ROWS = 200  # of metrics in a run
_MOVES_PER_SLICE = 250_000  # for each thread: under a second
_MOVES_PER_TASK = 8192
_PAST_ERRORS = 10  # in values. Fewer harm a strong start, and more slow down a weak one
_ABSURD_ERROR = 1e8  # points: no game scores 4 million


class TeacherLearner(Learner):
    config_class = TeacherRun
    config: TeacherRun
    unit = "Moves"
    uses_torch = False
    step_cost = 0.3  # training never leaves its kernel, but games are played from Python

    def __init__(self, config: TeacherRun, folder: Path) -> None:
        super().__init__(config, folder)
        teacher = config.teacher
        self.tables = config.tables
        self.weights = huge_zeros(self.tables.size)
        self.coherence = huge_zeros(2 * self.tables.size) if teacher.coherence else np.zeros(0, np.float32)
        self.baseline = np.zeros(BASELINE_SIZE if teacher.baseline_rate else 0, np.float32)
        use = teacher.endgames
        self._table_files = use.files if use else []
        stored = [read_arrays(path, "table") for path in self._table_files]
        self._endgames = [checked(Endgame, facts["endgame"]) for _, facts in stored]
        chances = [arrays["chances"] for arrays, _ in stored]
        self._chances = {f"table-{number}": each for number, each in enumerate(chances)}
        self._solved = solved(self._endgames, chances) if use and use.in_values else None
        self.stages = 1  # in use so far
        seeds = stream_seeds(Stream.TRAINING, config.seed, config.threads or 1)
        self.players = td.new_players(seeds, config.game)
        if config.start_from:
            self._start_from(*stored_tables(config.start_from))

    def _start_from(self, tables: Tables, arrays: Arrays) -> None:
        unfold(tables, arrays["weights"], self.tables, self.weights)
        self.stages = 1 + len(tables.stage_tiles)
        self.baseline[: len(arrays["baseline"])] = arrays["baseline"]
        if len(self.coherence):
            # At a fresh rate of 1, the first updates would wreck the weights. So each begins as if it had met
            # errors that cancel out. A weight times the number of lookups is about the size of a value.
            np.abs(self.weights, out=self.coherence[1::2])
            self.coherence *= _PAST_ERRORS * 8 * len(self.tables.tuples)

    @property
    def rule(self) -> td.Rule:
        teacher, left = self.config.teacher, 1 - self.progress
        share = min(1, left / teacher.cooldown) if teacher.cooldown else 1
        rule = td.Rule(
            learning_rate=teacher.learning_rate * share,
            trace_decay=teacher.trace_decay,
            horizon=teacher.horizon,
            retry=teacher.retry,
            baseline_rate=float(teacher.baseline_rate * share),
            move_reward=teacher.objective.move_reward,
            downgrade_exponent=teacher.objective.downgrade_exponent,
            four_chance=self.config.game.four_chance,
        )
        if (use := teacher.endgames) and use.in_values:
            return rule._replace(stray_cost=use.stray_cost, stray_exponent=use.stray_from.bit_length() - 1)
        return rule

    def advance(self) -> Metrics:
        threads, total = len(self.players.board), self.config.steps
        row_every = -(-total // _ROWS)
        moves = min(threads * _MOVES_PER_SLICE, row_every - self.steps % row_every, total - self.steps)
        network = Network(self.weights, layout(self.tables, self.stages), self.baseline, self._solved)
        rule, errors = self.rule, np.zeros(threads)
        # Threads take tasks from one queue, so none waits for a slower one.
        tasks = iter([min(_MOVES_PER_TASK, moves - done) for done in range(0, moves, _MOVES_PER_TASK)])

        def train(start: int, stop: int) -> None:
            for i in range(start, stop):
                player = td.Player(*(array[i] for array in self.players))
                errors[i] = sum(td.train(network, self.coherence, rule, player, task) for task in tasks)

        parallel(train, threads, grain=1)
        if not (error := errors.sum() / moves) < _ABSURD_ERROR:
            raise Diverged(f"training diverged at move {self.steps + moves:,}: lower teacher.learning_rate")
        self.steps += moves
        self._promote()
        return self._metrics(error) if self.steps % row_every == 0 or self.finished else {}

    def _promote(self) -> None:
        """A stage whose time has come starts as a copy of the stage below it.

        That includes the coherence: at a fresh rate of 1, the first updates would wreck the copied weights.
        """
        for stage in self.config.teacher.stages[self.stages - 1 :]:
            if self.steps >= stage.start * self.config.steps:
                for table in (self.weights, self.coherence):
                    by_stage = table.reshape(1 + len(self.tables.stage_tiles), -1)
                    by_stage[self.stages] = by_stage[self.stages - 1]
                self.stages += 1

    def _metrics(self, error: float) -> Metrics:
        rings = zip(self.players.recent, self.players.counts[:, td.GAMES], strict=True)
        scores, exponents = np.concatenate([ring[:games] for ring, games in rings]).T
        rate = self.rule.learning_rate
        play = recent_play(scores, 2**exponents, self.config.game)
        return {**play, "train/td_error": error, "train/learning_rate": rate}

    def _tables_in_use(self) -> dict[str, np.ndarray]:
        size = self.stages * self.tables.stage_size
        tables = {"weights": self.weights[:size], "coherence": self.coherence[: 2 * size]}
        return tables | ({"baseline": self.baseline} if len(self.baseline) else {})

    def state(self) -> State:
        arrays = self._tables_in_use() | self.players._asdict()
        return State(arrays, {"steps": self.steps, "stages": self.stages})

    def restore(self, state: State) -> None:
        self.steps, self.stages = state.facts["steps"], state.facts["stages"]
        for name, table in self._tables_in_use().items():
            table[:] = state.arrays[name]
        for name, array in self.players._asdict().items():
            kept = state.arrays[name][: len(array)]  # the number of threads may have changed
            array[: len(kept)] = kept

    def live_agent(self) -> Agent:
        spec, arrays = self._model(self._stages_in_use, self._tables_in_use()["weights"])
        # By name, so that the code of the search is no part of what identifies a training run.
        return imported("ntuple_model")(spec.model_dump(mode="json"), arrays | self._chances)

    def save(self) -> None:
        spec, arrays = self._model(*folded(self._stages_in_use, self._tables_in_use()["weights"]))
        save_model(self.folder, "ntuple_model", spec, arrays, self._table_files)

    @property
    def _stages_in_use(self) -> Tables:
        return self.tables.updated(stage_tiles=self.tables.stage_tiles[: self.stages - 1])

    def _model(self, tables: Tables, weights: np.ndarray) -> tuple[ModelSpec, Arrays]:
        baseline = self.baseline.copy()
        if baseline.any():  # at a tile sum that training never met, living on must still beat losing
            baseline[baseline == 0] = baseline[baseline != 0].mean()
        teacher, played = self.config.teacher, None
        if use := teacher.endgames:
            played = PlayedTables(
                tables=self._endgames, in_values=use.in_values, least_chance=use.least_chance
            )
        model = ModelSpec(**tables.model_dump(), objective=teacher.objective, endgames=played)
        return model, {"weights": weights, "baseline": baseline}
