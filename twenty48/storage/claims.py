"""The runs that train commands are about to write or read, so that `clean` leaves them alone.

A run's own lock says only that it is training now. A claim also covers queued runs, and their inputs.
"""

import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from twenty48.storage.files import write_text
from twenty48.storage.locks import locked

LAUNCHER = ".launcher"  # in an output_dir, for the files of commands that are under way
_NAMES = "runs.txt"


class Claim(NamedTuple):
    """Its command holds the folder's lock. One that is killed leaves it behind, and maybe jobs on Slurm."""

    folder: Path

    def cover(self, runs: Iterable[Path]) -> None:
        """Call it within `claims_locked`, together with the search for these runs."""
        output_dir = self.folder.parents[1].resolve()
        inside = [path for path in map(Path.resolve, runs) if path.is_relative_to(output_dir)]
        # An input may lie within its run's folder, as the models of eval.keep do.
        names = {name for path in inside for name in path.relative_to(output_dir).parts[1:2]}
        write_text(self.folder / _NAMES, "\n".join(sorted(names)))

    def names(self) -> set[str]:
        with suppress(FileNotFoundError):
            return set((self.folder / _NAMES).read_text(encoding="utf-8", errors="replace").splitlines())
        return set()


@contextmanager
def claiming(output_dir: Path) -> Iterator[Claim]:
    folder = output_dir / LAUNCHER / f"claim-{secrets.token_hex(4)}"
    try:
        with locked(folder):
            yield Claim(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def claims_locked(output_dir: Path) -> AbstractContextManager[bool]:
    """Within the block, no other process claims or deletes a run."""
    return locked(output_dir / LAUNCHER)


def read_claims(output_dir: Path) -> list[Claim]:
    return [Claim(path.parent) for path in output_dir.glob(f"{LAUNCHER}/claim-*/{_NAMES}")]
