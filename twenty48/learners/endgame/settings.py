"""Settings of a run that solves an endgame table."""

from typing import Literal, Self

from pydantic import model_validator

from twenty48.core.errors import InputError
from twenty48.core.machine import usable_memory
from twenty48.learners.settings import RunConfig
from twenty48.search.endgames.settings import Endgame, Formation, Goal
from twenty48.storage import record
from twenty48.storage.files import array_header

_LAYERS_AT_ONCE = 5


class EndgameRun(RunConfig):
    steps: Literal[100]  # per cent
    formation: Formation
    table: Goal

    @model_validator(mode="after")
    def _suits_the_game(self) -> Self:
        self.game.require_standard("an endgame table")
        return self

    @property
    def endgame(self) -> Endgame:
        return Endgame(formation=self.formation, **dict(self.table))

    def memory(self) -> int:
        return super().memory() + 2 * _LAYERS_AT_ONCE * int(self.endgame.layer_sizes.max())

    def product_memory(self) -> int:
        return self.endgame.bytes

    @property
    def header(self) -> bytes:
        facts = {"endgame": self.endgame.model_dump(mode="json")}
        return array_header("table", "chances", "U16", self.endgame.size, facts)

    def bytes_to_write(self) -> int:
        header, written = self.header, 0
        for path in self.output_dir.glob(f"*/*/*{record.TABLE}*"):  # whole or partial
            with path.open("rb") as file:
                if file.read(len(header)) == header:
                    status = path.stat()  # an unfinished one has a hole, which its size counts
                    taken = 512 * status.st_blocks if hasattr(status, "st_blocks") else status.st_size
                    written = max(written, taken)
        return max(0, self.endgame.bytes - written)

    def preflight(self) -> None:
        needed, memory = self.endgame.bytes, usable_memory()
        if needed > 0.9 * memory:
            raise InputError(
                f"the endgame table takes {needed / 1e9:,.1f} GB; this machine has "
                f"{memory / 1e9:,.1f} GB of memory: use a lower goal, fewer layouts or fewer free cells"
            )
