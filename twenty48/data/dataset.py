"""A dataset on disk: shards of whole games, and a manifest with their checksums."""

import zlib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from twenty48.core.errors import InputError
from twenty48.core.settings import Settings, Whole, checked
from twenty48.data.rows import Rows, blank_rows, joined
from twenty48.evaluation.objective import Objective
from twenty48.game.settings import Game
from twenty48.storage import record
from twenty48.storage.files import Arrays, read_arrays, read_json, write_arrays

HELD_OUT_EVERY = 32  # games whose id is a multiple of this are never trained on
_OPEN_SHARDS = 128  # each holds a file descriptor


class Shard(Settings):
    """Its held-out games come first."""

    file: Annotated[str, Field(pattern=r"^shard-\d+\.safetensors$")]
    rows: Whole
    held_out: Whole
    crc32: int


class Manifest(Settings):
    teacher: dict[str, Any]  # who made the labels
    game: Game
    has_values: bool
    objective: Objective  # what the values forecast
    shards: list[Shard]


def write_shard(folder: Path, number: int, rows: Rows) -> Shard:
    trained_on = rows.games % HELD_OUT_EVERY != 0
    rows = rows.take(np.lexsort((rows.games, trained_on)))
    name = f"shard-{number:05}.safetensors"
    implied = _implied(rows.moves)
    idle = [key for key, each in implied.items() if np.array_equal(getattr(rows, key), each)]
    arrays = {key: each for key, each in rows._asdict().items() if key not in idle}
    write_arrays(folder / name, "shard", arrays)
    return Shard(file=name, rows=rows.size, held_out=int((~trained_on).sum()), crc32=_checksum(arrays))


def _implied(moves: np.ndarray) -> Arrays:
    """Columns that a shard leaves out when they say nothing."""
    return {"played": moves, "chances": np.broadcast_to(np.float16(0), (len(moves), 4))}


def _checksum(arrays: Arrays) -> int:
    checksum = 0
    for column in (arrays[name] for name in Rows._fields if name in arrays):
        checksum = zlib.crc32(np.ascontiguousarray(column).data, checksum)
    return checksum


class Dataset:
    """Shards are memory-mapped, and each is checked when it is first read."""

    def __init__(self, folder: str | Path, game: Game | None = None) -> None:
        """With `game`, a dataset of another game is refused."""
        self.folder = Path(folder)
        path = self.folder / record.DATASET
        self.manifest = checked(Manifest, read_json(path, "dataset"), origin=path)
        if game and game != self.manifest.game:
            raise InputError(
                f"{folder} is a dataset of the game {self.manifest.game}, and this one is {game}"
            )
        self._starts = np.cumsum([0, *(shard.rows - shard.held_out for shard in self.manifest.shards)])
        self._verified: set[int] = set()
        self.shard = lru_cache(_OPEN_SHARDS)(self._open)

    @property
    def training_size(self) -> int:
        return int(self._starts[-1])

    def training_rows(self, positions: np.ndarray) -> Rows:
        result = blank_rows(len(positions), self.manifest.game)
        order = np.argsort(positions)
        edges = np.searchsorted(positions[order], self._starts)
        for number in np.flatnonzero(np.diff(edges)).tolist():
            wanted = order[edges[number] : edges[number + 1]]
            inside = positions[wanted] - self._starts[number] + self.manifest.shards[number].held_out
            for column, source in zip(result, self.shard(number), strict=True):
                column[wanted] = source.take(inside, axis=0) if source.strides[0] else source[0]
        return result

    def held_out_rows(self, most: int) -> Rows:
        """Up to `most` rows, spread evenly over the held-out games."""
        shards = self.manifest.shards
        stride = max(1, -(-sum(shard.held_out for shard in shards) // most))
        parts = [self.shard(n).take(np.arange(0, shard.held_out, stride)) for n, shard in enumerate(shards)]
        return joined(parts).take(slice(most))

    def _open(self, number: int) -> Rows:
        shard = self.manifest.shards[number]
        path = self.folder / shard.file
        arrays, _ = read_arrays(path, "shard")
        columns = _implied(arrays.get("moves", np.empty(0))) | arrays
        rows = Rows(*(columns.get(name, np.empty(0)) for name in Rows._fields))
        if number not in self._verified:
            fits = all(
                (column.shape, column.dtype) == ((shard.rows, *blank.shape[1:]), blank.dtype)
                for column, blank in zip(rows, blank_rows(0, self.manifest.game), strict=True)
            )
            if not fits or _checksum(arrays) != shard.crc32:
                raise InputError(f"{path} is damaged: it does not match its entry in {record.DATASET}")
            self._verified.add(number)
        return rows
