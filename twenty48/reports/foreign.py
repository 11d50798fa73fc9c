"""Results from anywhere: a table with the columns `arm` and `seed` becomes runs like ours."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.reports.csv_files import Rows, read_csv, with_numbers
from twenty48.reports.run import GREEDY_SCORE, SCORE, SECONDS, STEP, WALL_SECONDS, Run
from twenty48.reports.text import column_name, listed, plain, setting_text

if TYPE_CHECKING:
    import pandas as pd

_NAMES = ("game", "arm", "seed")  # the columns that say which run a row belongs to
_STEPS = (STEP, "step", "steps", "timestep", "timesteps")
_MISSING = ("", "-", "nan", "na", "n/a", "#n/a", "<na>", "nat", "none", "null")


def runs_of_file(path: Path) -> list[Run]:
    return _runs(str(path), "line", *read_csv(path, _NAMES))


def runs_of_frame(frame: pd.DataFrame, name: str) -> list[Run]:
    frame = frame.to_frame() if frame.ndim == 1 else frame  # such as the result of a groupby
    columns = {*map(column_name, frame.columns)}
    levels = [each for each in frame.index.names if each and column_name(each) not in columns]
    frame = frame.reset_index(levels) if levels else frame
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    header = [*frame.columns]
    return _runs(name, "row", header, with_numbers(header, dict(enumerate(cells)), _NAMES))


def _runs(table: str, unit: str, header: list[Any], rows: Rows) -> list[Run]:
    columns = [*map(column_name, header)]
    if missing := [name for name in ("arm", "seed") if name not in columns]:
        raise InputError(
            plain(f"{table} has no column {' or '.join(missing)}, only: {listed(columns) or 'none'}. ")
            + " Each row needs its arm and its training seed"
        )
    if twice := [name for name, count in Counter(filter(None, columns)).items() if count > 1]:
        raise InputError(plain(f"{table} has two columns called {twice[0]}"))
    step = next((name for name in _STEPS if name in columns), None)
    by_run: dict[tuple[str, str, int], dict[float, dict[str, Any]]] = defaultdict(dict)
    for number, cells in rows.items():
        row = {name: cell for name, cell in zip(columns, cells, strict=False) if name and str(cell).strip()}
        if not row:
            continue
        try:
            game = _name(row, "game") if "game" in columns else ""
            arm, seed = _name(row, "arm"), _whole_number(row, "seed")
            at = _whole_number(row, step) if step and step in row else math.inf
            if at in by_run[game, arm, seed]:
                advice = f"at that {step}" if step else "already. Rows of one run need a column `step`"
                raise InputError(f"{arm} has a row for seed {seed} {advice}")
        except InputError as error:
            raise InputError(plain(f"{table}, {unit} {number}: {error}")) from None
        by_run[game, arm, seed][at] = {name: _value(cell) for name, cell in row.items()}
    if not by_run:
        raise InputError(f"{table} has no rows")
    every_row = [each for logged in by_run.values() for each in logged.items()]
    measured = {
        name: {at for at, row in every_row if row.get(name) is not None}
        for name in columns
        if name not in ("", step, *_NAMES)
    }
    return [_run(table, *names, dict(sorted(logged.items())), measured) for names, logged in by_run.items()]


def _name(row: dict[str, Any], column: str) -> str:
    if column not in row:
        raise InputError(f"it has no {column}")
    cell = row.pop(column)
    return plain(setting_text(cell) if isinstance(cell, float) else cell)


def _whole_number(row: dict[str, Any], column: str) -> int:
    if not (match := re.fullmatch(r"(-?\d{1,30})([.,]00?)?", text := _name(row, column))):
        raise InputError(f"its {column} is {text}, which is not plainly a whole number")
    return int(match[1])


def _value(cell: Any) -> float | str | None:
    """Text stays, and is refused only if its column is the one that is compared."""
    if str(cell).strip().lower() in _MISSING:
        return None
    with suppress(TypeError, ValueError):
        if not isinstance(cell, str) and math.isfinite(cell):
            return float(cell)
    return str(cell)


def _run(
    table: str,
    game: str,
    arm: str,
    seed: int,
    rows: dict[float, dict[str, Any]],
    measured: dict[str, set[float]],
) -> Run:
    """`rows` are by step, with one that has none last. `measured` has the steps at which a column is filled.

    A final value is from the last of those steps, so a run that has turned NaN keeps no earlier one.
    """
    final, metrics = {}, {}
    steps = [step for step in rows if step < math.inf]
    for name, filled in measured.items():
        cells = [row.get(name) for step, row in rows.items() if step in filled]
        final[name] = next((cell for cell in cells if isinstance(cell, str)), cells[-1] if cells else None)
        if steps[1:] and isinstance(final[name], float):
            metrics[name] = np.array([rows[step].get(name) for step in steps], float)
    if metrics:
        metrics[STEP] = np.array(steps, float)
    if SCORE in metrics:
        metrics.setdefault(GREEDY_SCORE, metrics.pop(SCORE))
    seconds = {name: final.pop(name) for name in (SECONDS, WALL_SECONDS) if name in final}
    return Run(
        exp=arm,
        seed=seed,
        choices=[{"exp": arm, "table": table}],
        steps=int(steps[-1]) if steps else None,
        evaluation={SCORE: None} | final,
        summary=seconds,
        metrics=metrics,
        game=game,
        trained_on=game,
        table=table,
    )
