"""A tuple that is coarse, or lies inside a longer one, speeds up learning, but play need not look it up."""

import numpy as np

from twenty48.learners.ntuple.settings import NTuple, Tables


def folded(tables: Tables, weights: np.ndarray) -> tuple[Tables, np.ndarray]:
    """The same value function with fewer tuples: each is added into an exact one that has all its cells."""
    kept: list[str] = []
    for cells, _ in tables.parsed:
        inside_a_longer = any({*cells} < {*other} for other, _ in tables.parsed)
        if not inside_a_longer and {*cells} not in map(set, kept):
            kept.append(cells)
    if kept == tables.tuples:
        return tables, weights
    fewer = Tables(tuples=kept, stage_tiles=tables.stage_tiles)
    result = np.zeros(fewer.size, np.float32)
    for source, target in zip(
        weights.reshape(-1, tables.stage_size), result.reshape(-1, fewer.stage_size), strict=True
    ):
        hosts = _by_digit(fewer, target)
        for each, (table, digits) in zip(tables.parsed, _by_digit(tables, source), strict=True):
            host, host_digits = next((h, d) for h, d in hosts if {*digits} <= {*d})
            exact, digits = _as_exact(each, table, digits)
            order = [digits.index(digit) for digit in host_digits if digit in digits]
            host += exact.transpose(order).reshape([4 if digit in digits else 1 for digit in host_digits])
    return fewer, result


def _as_exact(each: NTuple, table: np.ndarray, digits: list[str]) -> tuple[np.ndarray, list[str]]:
    """The table that an exact tuple of the same cells would need, with its digits."""
    by_cell = [cell + half for cell in each.cells for half in ("high", "low")]
    by_exponent = table.transpose([digits.index(digit) for digit in by_cell]).reshape([16] * len(each.cells))
    return by_exponent[np.ix_(*[each.readings] * len(each.cells))].reshape(table.shape), by_cell


def _by_digit(tables: Tables, stage: np.ndarray) -> list[tuple[np.ndarray, list[str]]]:
    """Each table as a view with an axis for every two bits of its index, and whose bits they are."""
    views = []
    parts = np.split(stage, np.cumsum(tables.table_sizes)[:-1])
    for (cells, _), table in zip(tables.parsed, parts, strict=True):
        pairs = [cells[i : i + 2].ljust(2, "-") for i in range(0, len(cells), 2)]  # "-" is an odd cell's gap
        digits = [cell + half for pair in pairs for half in ("low", "high") for cell in pair]
        if len(cells) > 4:
            digits[2:4], digits[8:10] = digits[8:10], digits[2:4]
        digits = [digit for digit in reversed(digits) if digit != "-high"]
        view = table.reshape([4] * len(digits))[
            tuple(0 if digit == "-low" else slice(None) for digit in digits)
        ]
        views.append((view, [digit for digit in digits if digit != "-low"]))
    return views
