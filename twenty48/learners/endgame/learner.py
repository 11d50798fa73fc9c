"""An endgame table as a run: a layer a step, from the last to the first, straight into its file."""

import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.learners.base import Learner, Metrics
from twenty48.learners.endgame.settings import EndgameRun
from twenty48.learners.state import State
from twenty48.search.endgames.index import CERTAIN
from twenty48.search.endgames.solver import Solver
from twenty48.storage import record
from twenty48.storage.files import partial_path

_FRESH_SUM = 16  # of the free tiles, about as they are when the last large tile has been made


class EndgameLearner(Learner):
    config_class = EndgameRun
    config: EndgameRun
    unit = "Per cent"
    product = "table"
    uses_torch = False
    checkpointed = ("layer", "checksum")

    def __init__(self, config: EndgameRun, folder: Path) -> None:
        super().__init__(config, folder)
        self.endgame, self.solver = config.endgame, Solver(config.endgame)
        self._starts: list[int] = self.endgame.layer_starts.tolist()
        self._header = config.header
        whole = folder / record.TABLE  # a stop can fall between `save` and the end of the run
        self._path = whole if whole.exists() else partial_path(whole)
        self._path.touch()
        self.layer, self.checksum = self.endgame.layers, 0  # the lowest that is solved, and of all that are

    def advance(self) -> Metrics:
        layer, size = self.layer - 1, self._starts[-1]
        chances = self.solver.solve(layer)
        with self._path.open("rb+") as file:
            file.write(self._header)
            file.seek(self._offset(layer))
            file.write(chances.data)
        self.layer, self.checksum = layer, zlib.crc32(chances.data, self.checksum)
        before, self.steps = self.steps, 100 * (size - self._starts[layer]) // size
        return {"table/best_chance": chances.max(initial=0) / CERTAIN} if self.steps > before else {}

    def _offset(self, layer: int) -> int:
        return len(self._header) + 2 * self._starts[layer]

    def _read(self, layer: int) -> np.ndarray:
        start, stop = self._offset(layer), self._offset(layer + 1)
        return np.fromfile(self._path, np.uint16, (stop - start) // 2, offset=start)

    def state(self) -> State:
        with self._path.open("rb+") as file:
            os.fsync(file.fileno())
        return super().state()

    def restore(self, state: State) -> None:
        super().restore(state)
        solved, checksum = range(self.layer, self.endgame.layers), 0
        if not solved or self._path.stat().st_size == self._offset(self.endgame.layers):
            for layer in reversed(solved):
                checksum = zlib.crc32(self._read(layer).data, checksum)
        if checksum != self.checksum:
            raise InputError(f"{self._path} is damaged: delete {self.folder} to build the table anew")
        for layer in reversed(solved[:2]):
            self.solver.recall(layer, self._read(layer))

    def save(self) -> None:
        self._path = self._path.replace(self.folder / record.TABLE)

    def summary(self) -> dict[str, Any]:
        fresh = self._read(min(_FRESH_SUM, self.endgame.goal // 2) // 2)
        return {"bytes": self.endgame.bytes, "fresh_chance": fresh.max(initial=0) / CERTAIN}
