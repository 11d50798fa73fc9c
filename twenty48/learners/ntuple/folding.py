"""A tuple that is coarse, or lies inside a longer one, speeds up learning, but play need not look it up."""

import numpy as np

from twenty48.learners.ntuple.settings import NTuple, Tables


def folded(tables: Tables, weights: np.ndarray) -> tuple[Tables, np.ndarray]:
    """The same value function with fewer tuples: each is added into an exact one that has all its cells."""
    if (fewer := tables.as_saved).tuples == tables.tuples:
        return tables, weights
    result = np.zeros(fewer.size, np.float32)
    for stage in range(1 + len(tables.stage_tiles)):
        hosts = _by_cell(fewer, result, stage)
        for each, table in _by_cell(tables, weights, stage):
            cells, host = next((h.cells, view) for h, view in hosts if {*each.cells} <= {*h.cells})
            exact = table.reshape([16] * len(each.cells))[np.ix_(*[each.readings] * len(each.cells))]
            exact = exact.transpose([each.cells.index(cell) for cell in cells if cell in each.cells])
            host += exact.reshape(np.repeat([4 if cell in each.cells else 1 for cell in cells], 2))
    return fewer, result


def unfold(fewer: Tables, saved: np.ndarray, tables: Tables, weights: np.ndarray) -> None:
    """Copy each saved table to the same tuple and stage among more. Zeros in the others change no value."""
    for stage in range(1 + len(fewer.stage_tiles)):
        targets = dict(_by_cell(tables, weights, stage))
        for each, table in _by_cell(fewer, saved, stage):
            targets[each][...] = table


def _by_cell(tables: Tables, weights: np.ndarray, stage: int) -> list[tuple[NTuple, np.ndarray]]:
    """Each table as a view with two axes for each cell: the high two bits of its exponent, and the low."""
    views, start = [], stage * tables.stage_size
    for each, size in zip(tables.parsed, tables.table_sizes, strict=True):
        bits = [8 * (i // 2) + 2 * (i % 2) + high for i in range(len(each.cells)) for high in (4, 0)]
        traded = {4: 16, 6: 18, 16: 4, 18: 6} if len(each.cells) > 4 else {}  # as `Layout` says
        strides = [weights.itemsize << traded.get(bit, bit) for bit in bits]
        views.append((each, np.lib.stride_tricks.as_strided(weights[start:], [4] * len(bits), strides)))
        start += size
    return views
