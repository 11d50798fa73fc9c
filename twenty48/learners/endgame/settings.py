"""Settings of a run that solves an endgame table."""

import shutil
from typing import Literal

from twenty48.core.errors import InputError
from twenty48.core.machine import usable_memory
from twenty48.learners.settings import RunConfig
from twenty48.search.endgames.settings import Endgame, Formation, Goal
from twenty48.storage import record
from twenty48.storage.files import partial_path

_LAYERS_AT_ONCE = 5


class EndgameRun(RunConfig):
    steps: Literal[100]  # per cent
    formation: Formation
    table: Goal

    @property
    def endgame(self) -> Endgame:
        return Endgame(formation=self.formation, **dict(self.table))

    def memory(self) -> int:
        return super().memory() + 2 * _LAYERS_AT_ONCE * int(self.endgame.layer_sizes.max())

    def product_memory(self) -> int:
        return self.endgame.bytes

    def preflight(self) -> None:
        needed, memory = self.endgame.bytes, usable_memory()
        if needed > 0.9 * memory:
            raise InputError(
                f"the endgame table takes {needed / 1e9:,.1f} GB; this machine has "
                f"{memory / 1e9:,.1f} GB of memory: use a lower goal, fewer layouts or fewer free cells"
            )
        # A table of this size that is there already is most likely this one.
        files = (partial_path(self.output_dir / record.TABLE).name, record.TABLE)
        found = (path for name in files for path in self.output_dir.glob(f"*/*/{name}"))
        nearest = next(
            each for each in [self.output_dir, *self.output_dir.absolute().parents] if each.exists()
        )
        if needed > (free := shutil.disk_usage(nearest).free) and not any(
            0 <= path.stat().st_size - needed < 2**16 for path in found
        ):
            raise InputError(
                f"the endgame table takes {needed / 1e9:,.1f} GB; {nearest} has {free / 1e9:,.1f} GB free"
            )
