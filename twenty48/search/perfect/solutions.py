"""Whole games, each solved once and kept in the user's cache folder, where all processes share it."""

import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from os.path import getmtime
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from rich.console import Console
from rich.progress import Progress

from twenty48.core.errors import InputError
from twenty48.core.sources import kernel_digest
from twenty48.game.batch import afterstates
from twenty48.game.move_features import spawn_outcomes
from twenty48.game.settings import Game
from twenty48.search.perfect.solver import solve
from twenty48.search.perfect.table import Table
from twenty48.storage.files import read_arrays, write_arrays
from twenty48.storage.locks import locked

_VERSIONS_KEPT = 3  # of the code, so that installations which share the cache do not undo each other's work


def solution_path(game: Game) -> Path:
    """It has the digest of the solver's code, so that an edit is never served old values."""
    name = f"{game.rows}x{game.columns}-{game.four_chance!r}/{kernel_digest(solve.__module__)}.safetensors"
    return platformdirs.user_cache_path("twenty48") / "perfect" / name


def starting_boards(game: Game) -> tuple[np.ndarray, np.ndarray]:
    """Every way in which two spawns can start a game, and its chance."""
    first, _, first_chances = spawn_outcomes(np.zeros((1, *game.shape), np.uint8), game)
    boards, origins, chances = spawn_outcomes(first, game)
    return boards, first_chances[origins] * chances


@cache
def solution(game: Game) -> Table:
    """Every afterstate that a game can reach. A damaged file is made anew."""
    path = solution_path(game)
    if table := _read(path):
        return table
    with ExitStack() as stack:
        with suppress(OSError):  # writing will fail too, and say why
            stack.enter_context(locked(path.parent))
        if table := _read(path):  # another process has solved it meanwhile
            return table
        table = _solved(game, " again, as its file is damaged" if path.exists() else "")
        try:
            write_arrays(path, "solution", table._asdict(), _facts(table, path))
            for old in sorted(path.parent.glob("*.safetensors"), key=getmtime)[:-_VERSIONS_KEPT]:
                old.unlink()
        except OSError as error:
            print(f"The solution cannot be kept, so each command solves it: {error}", file=sys.stderr)
            return table
        del table  # the file's pages take its place, and are shared
        return Table(**read_arrays(path, "solution")[0])


def _solved(game: Game, why: str) -> Table:
    boards, _ = starting_boards(Game(rows=game.rows, columns=game.columns))  # with twos and with fours
    first = afterstates(boards)
    with _progress(f"Solving {game}{why}") as progress:
        return solve(game, first.boards[first.legal], progress=progress)


@contextmanager
def _progress(title: str) -> Iterator[Callable[[float], None]]:
    console = Console(stderr=True)
    if not console.is_terminal:
        print(f"{title} ...", file=sys.stderr, flush=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(title, total=1)
        yield lambda share: progress.update(task, completed=share)


def _read(path: Path) -> Table | None:
    with suppress(InputError, TypeError):
        arrays, facts = read_arrays(path, "solution")
        if facts == _facts(table := Table(**arrays), path):
            return table
    return None


def _facts(table: Table, path: Path) -> dict[str, Any]:
    arrays = [f"{array.dtype}{array.shape} {zlib.crc32(array.data):08x}" for array in table]
    return {"game": path.parent.name, "code": path.stem, "arrays": arrays}
