"""Settings of the n-tuple teacher."""

import itertools
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from twenty48.core.errors import InputError
from twenty48.core.machine import require_memory, usable_memory
from twenty48.core.parts import TARGET
from twenty48.core.settings import Count, Fraction, NonNegative, Positive, Settings, Text, checked
from twenty48.evaluation.loading import model_folder
from twenty48.evaluation.objective import Objective, Tile
from twenty48.game.grid import lanes_of
from twenty48.game.settings import STANDARD, Game
from twenty48.learners.settings import ModelSource, RunConfig, TableSource
from twenty48.search.endgames.settings import MOST_TABLES, Endgame, Formation
from twenty48.storage import record
from twenty48.storage.files import Arrays, read_arrays, read_json

MAX_WEIGHTS = 2**32  # kernels index the tables with 32 bits


class NTuple(NamedTuple):
    """Written as its cells, or as in `0123/32` if it is coarse: it then reads all tiles up to 32 alike."""

    cells: str
    alike: int = 2

    @classmethod
    def parse(cls, text: str) -> Self:
        cells, _, alike = text.partition("/")
        return cls(cells, int(alike or 2))

    @property
    def readings(self) -> list[int]:
        """The exponent that it reads for each of 0 to 15."""
        return [min(exponent, 1) if 2**exponent <= self.alike else exponent for exponent in range(16)]


def _well_formed(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{1,8}(/[0-9]{1,5})?", text):
        raise ValueError("should be up to 8 cells from 0 to f, as in '0123', or '0123/32' for a coarse tuple")
    cells, alike = NTuple.parse(text)
    if len(set(cells)) < len(cells):
        raise ValueError("should name each cell once")
    if "/" in text and (alike.bit_count() != 1 or not 4 <= alike <= 16384):
        raise ValueError("should have a tile from 4 to 16384 after its /")
    return text


Tuples = Annotated[list[Annotated[str, AfterValidator(_well_formed)]], Field(min_length=1, max_length=64)]


class Tables(Settings):
    """The shape of an n-tuple network."""

    tuples: Tuples
    stage_tiles: Annotated[list[Tile], Field(max_length=16)]
    game: Game = STANDARD

    @property
    def parsed(self) -> list[NTuple]:
        return [NTuple.parse(text) for text in self.tuples]

    @property
    def table_sizes(self) -> list[int]:
        """Cells are packed in pairs, which leaves gaps around an odd one."""
        return [16 ** len(cells) * 4 ** (len(cells) % 2) for cells, _ in self.parsed]

    @property
    def stage_size(self) -> int:
        return sum(self.table_sizes)

    @property
    def size(self) -> int:
        return self.stage_size * (1 + len(self.stage_tiles))

    @property
    def as_saved(self) -> Tables:
        """The exact tuples that lie inside no other. A model has the rest folded into these."""
        kept: list[str] = []
        for cells, _ in self.parsed:
            inside_a_longer = any({*cells} < {*other} for other, _ in self.parsed)
            if not inside_a_longer and {*cells} not in map(set, kept):
                kept.append(cells)
        return self.model_copy(update={"tuples": kept})


class TableUse(Settings):
    in_values: bool  # the network is trained with them, so they value a search's leaves
    least_chance: Fraction


class PlayedTables(TableUse):
    tables: Annotated[list[Endgame], Field(min_length=1, max_length=MOST_TABLES)]


class ModelSpec(Tables):
    """The spec in a teacher's model.json."""

    objective: Objective
    endgames: PlayedTables | None = None


def stored_tables(source: str) -> tuple[Tables, Arrays]:
    """The tables of the model that `start_from` names, and its arrays."""
    folder = model_folder(source)
    description = read_json(folder / record.MODEL_SPEC, "model")
    if description.get(TARGET) != "ntuple_model":
        raise InputError(f"start_from={source} holds no n-tuple network")
    tables, (arrays, _) = checked(ModelSpec, description["spec"]), read_arrays(folder / record.MODEL, "model")
    if arrays["weights"].shape != (tables.size,):
        raise InputError(f"the weights in {folder} do not fit the tuples that model.json describes")
    return tables, arrays


class Endgames(TableUse):
    tables: Annotated[dict[Text, TableSource], Field(min_length=1, max_length=MOST_TABLES)]
    stray_from: Tile
    stray_cost: Annotated[NonNegative, Field(le=1e4)]

    @model_validator(mode="after")
    def _tables_are_used(self) -> Self:
        if not self.in_values and self.least_chance == 1:
            raise ValueError("would never use a table: without in_values, least_chance should be below 1")
        return self

    @property
    def files(self) -> list[Path]:
        """Of the tables that are no recipes, by name: a run's identity does not hold the order of keys."""
        sources = (self.tables[name] for name in sorted(self.tables))
        return [Path(str(source)) / record.TABLE for source in sources if isinstance(source, str)]

    def unused(self) -> Collection[str]:
        if not self.in_values:
            return ("stray_cost", "stray_from")
        return () if self.stray_cost else ("stray_from",)


class Stage(Settings):
    tile: Tile
    start: Fraction


class Teacher(Settings):
    tuples: Tuples
    stages: Annotated[list[Stage], Field(max_length=16)]
    learning_rate: Annotated[Positive, Field(le=1000)]
    cooldown: Fraction
    trace_decay: Fraction
    coherence: bool
    horizon: Annotated[Count, Field(le=4096)]
    retry: Annotated[Fraction, Field(lt=1)]
    baseline_rate: Fraction
    objective: Objective
    endgames: Endgames | None = None

    @model_validator(mode="after")
    def _stages_rise(self) -> Self:
        if any(a.tile >= b.tile or a.start > b.start for a, b in itertools.pairwise(self.stages)):
            raise ValueError("stages should rise in tile, and none may start before the one below it")
        return self

    def unused(self) -> Collection[str]:
        return () if self.endgames else ("endgames",)


class TeacherRun(RunConfig):
    after_training = ("teacher.endgames.least_chance",)
    outside_identity = ("formation", "board_tuples")

    teacher: Teacher
    start_from: ModelSource | None = None
    formation: Formation | None = None  # for the recipes of its tables
    board_tuples: dict[str, Tuples] = Field({}, exclude=True)  # from which conf/ takes the default tuples

    @model_validator(mode="after")
    def _suits_the_game(self) -> Self:
        if self.teacher.endgames:
            self.game.require_standard("teacher.endgames")
        for cells, _ in self.tables.parsed:
            if outside := [cell for cell in cells if int(cell, 16) not in lanes_of(self.game.shape)]:
                raise ValueError(
                    f"teacher.tuples: cell {outside[0]} of {cells} is outside the board of {self.game}, "
                    "where row r and column c give cell 4r + c: tuples=by_board suits any board"
                )
        return self

    @property
    def tables(self) -> Tables:
        tiles = [stage.tile for stage in self.teacher.stages]
        return Tables(tuples=self.teacher.tuples, stage_tiles=tiles, game=self.game)

    @property
    def _table_bytes(self) -> int:
        return self.tables.size * (12 if self.teacher.coherence else 4)

    def memory(self) -> int:
        files = self.teacher.endgames.files if self.teacher.endgames else []
        return super().memory() + self._table_bytes + sum(path.stat().st_size for path in files)

    def check_inputs(self, recipes: Mapping[str, RunConfig]) -> None:
        """The run may have more tuples and higher stages than `start_from`, but must have all of its."""
        if (source := recipes.get("start_from")) is not None:
            if not isinstance(source, TeacherRun):
                raise InputError("start_from: its recipe trains no n-tuple network")
            theirs, has_baseline = source.tables.as_saved, source.teacher.baseline_rate > 0
        elif self.start_from:
            theirs, arrays = stored_tables(self.start_from)
            has_baseline = len(arrays["baseline"]) > 0
        else:
            return
        ours = self.tables
        if theirs.game.shape != ours.game.shape:
            raise InputError(f"start_from has tables for {theirs.game}, and this run plays {ours.game}")
        if missing := [name for name in theirs.tuples if name not in ours.tuples]:
            raise InputError(f"start_from has other tables: add the tuple {missing[0]} to teacher.tuples")
        if theirs.stage_tiles != ours.stage_tiles[: len(theirs.stage_tiles)]:
            raise InputError(
                f"start_from has stages at {theirs.stage_tiles}: begin teacher.stages with those"
            )
        if has_baseline and not self.teacher.baseline_rate:
            raise InputError("start_from has a baseline, so teacher.baseline_rate should be above 0")

    def preflight(self) -> None:
        size, needed, memory = self.tables.size, self._table_bytes, usable_memory()
        if needed > 0.9 * memory or size > MAX_WEIGHTS:
            raise InputError(
                f"teacher.tuples needs {needed / 1e9:.1f} GB for {size:,} weights; this machine has "
                f"{memory / 1e9:.1f} GB and the limit is {MAX_WEIGHTS:,}: use fewer or shorter tuples"
            )
        if self.teacher.endgames:
            require_memory(self.memory())
