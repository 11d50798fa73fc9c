"""From a board to its entry in a table.

A move keeps the sum of the tiles and a spawn raises it, so a table is laid out in layers by that sum. The
free cells are split in two halves. A layer has a block for each way to share its sum between them, in which
the ranks of the halves, among all of the same sum, are the row and the column. So no entry is unused.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from twenty48.game.jit import inline
from twenty48.game.lanes import Lanes, bits, both, equal, greater, halves, load, permute, splat
from twenty48.game.rules import differs
from twenty48.game.symmetry import CELL_ORDER
from twenty48.search.endgames.settings import MOST_LAYOUTS, Endgame

CERTAIN = 65535  # a chance of 1, as tables store it
LOST, WON = -1, -2  # in place of an entry
RANK_BITS = 20
_BYTES, _PAIRS = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0000FFFF0000FFFF)


class Index(NamedTuple):
    """Of one table, or of several: each field then has a row for each."""

    exponent: Any  # of the goal
    layouts: Any  # how many
    images: Any
    places: np.ndarray  # int8 [65536], by a bit for each large tile: 8 · layout + symmetry, or -1
    orders: np.ndarray  # uint8 [place, 16]: takes the two halves' cells to lanes 0 and 8 onward
    used: np.ndarray  # uint8 [16]: a mask of those lanes
    ranks: np.ndarray  # uint32 [2, code]: of a half by its code, below half its sum
    widths: np.ndarray  # int64 [sum]: how many second halves have it
    blocks: np.ndarray  # int64 [first sum, second sum]: where the block starts, or -1 beyond the last layer


class Half(NamedTuple):
    """Every way to fill some cells with tiles below the goal, by code: the exponents are its digits."""

    exponents: np.ndarray  # uint8 [codes, cells]
    sums: np.ndarray  # halved, and at most the number of layers
    ranks: np.ndarray
    counts: np.ndarray  # by sum


def half(endgame: Endgame, cells: int) -> Half:
    base = endgame.exponent
    exponents = np.arange(base**cells)[:, None] // base ** np.arange(cells) % base
    sums = np.minimum((2**exponents // 2).sum(axis=1), endgame.layers)
    counts, order = np.bincount(sums, minlength=endgame.layers + 1), np.argsort(sums, kind="stable")
    ranks = np.empty_like(sums)
    ranks[order] = np.arange(len(sums)) - (np.cumsum(counts) - counts)[sums[order]]
    return Half(exponents.astype(np.uint8), sums, ranks, counts)


def index(endgames: Sequence[Endgame]) -> Index:
    count, sums = len(endgames), 1 + max(each.layers for each in endgames)
    codes = max(each.exponent ** each.half_sizes[1] for each in endgames)
    found = Index(
        np.array([each.exponent for each in endgames], np.int64),
        np.array([len(each.formation.layouts) for each in endgames], np.int64),
        np.array([each.formation.images for each in endgames], bool),
        np.full((count, 1 << 16), -1, np.int8),
        np.zeros((count, 8 * MOST_LAYOUTS, 16), np.uint8),
        np.zeros((count, 16), np.uint8),
        np.zeros((count, 2, codes), np.uint32),
        np.zeros((count, sums), np.int64),
        np.full((count, sums, sums), -1, np.int64),
    )
    for table, endgame in enumerate(endgames):
        _fill(Index(*(array[table] for array in found)), endgame)
    return found


def _fill(row: Index, endgame: Endgame) -> None:
    lanes = np.r_[: endgame.half_sizes[0], 8 : 8 + endgame.half_sizes[1]]
    row.used[lanes] = 255
    for symmetry in reversed(range(8)):  # so that a layout as it is drawn comes before any image
        for layout, large in enumerate(endgame.formation.large):
            cells, place = CELL_ORDER[symmetry], 8 * layout + symmetry
            row.places[(1 << cells[large].astype(int)).sum()] = place
            row.orders[place, lanes] = cells[~large]
    first, second = (half(endgame, cells) for cells in endgame.half_sizes)
    for ranks, each in zip(row.ranks, (first, second), strict=True):
        ranks[: len(each.sums)] = each.sums << RANK_BITS | each.ranks
    row.widths[: len(second.counts)] = second.counts
    for layer, start in enumerate(endgame.layer_starts[:-1]):
        sums = np.arange(layer + 1)
        sizes = first.counts[sums] * second.counts[layer - sums] * row.layouts
        row.blocks[sums, layer - sums] = start + np.cumsum(sizes) - sizes


@inline
def one_of(several: Index, table: int) -> Index:
    a, b, c, d, e, f, g, h, i = several
    t = np.uint64(table)
    return Index(a[t], b[t], c[t], d[t], e[t], f[t], g[t], h[t], i[t])


@inline
def place_of(index: Index, board: Lanes) -> Any:
    """Here and below, the large tiles are all above the goal."""
    return np.int64(index.places[np.uint64(bits(greater(board, splat(index.exponent))))])


@inline
def entry(index: Index, afterstate: Lanes, place: int) -> Any:
    """The position in the table of an afterstate that has a place, or LOST or WON."""
    if bits(equal(afterstate, splat(index.exponent))):
        return WON
    low, high = halves(both(permute(afterstate, load(index.orders, place)), load(index.used, 0)))
    base, shift, mask = np.uint64(index.exponent), np.uint64(RANK_BITS), np.uint64((1 << RANK_BITS) - 1)
    first, second = np.uint64(index.ranks[0, _code(low, base)]), np.uint64(index.ranks[1, _code(high, base)])
    block, width = index.blocks[first >> shift, second >> shift], index.widths[second >> shift]
    inside = np.int64(first & mask) * width + np.int64(second & mask)
    return block + inside * index.layouts + (place >> 3) if block >= 0 else LOST


@inline
def entry_after_move(index: Index, board: Lanes, afterstate: Lanes) -> Any:
    """From a board that lies as its layout is drawn. An illegal move is LOST."""
    place = place_of(index, afterstate)
    if (place >= 0) & (index.images | (place & 7 == 0)) & differs(board, afterstate):
        return entry(index, afterstate, place)
    return LOST


@inline
def chance_at(position: int, chances: np.ndarray, origin: int) -> Any:
    """`chances` is the part of a table from `origin` on."""
    return np.int64(chances[np.uint64(position - origin)]) if position >= 0 else CERTAIN * (position == WON)


@inline
def _code(digits: Any, base: Any) -> Any:
    """The number whose digits are these eight bytes."""
    digits = (digits & _BYTES) + (digits >> np.uint64(8) & _BYTES) * base
    digits = (digits & _PAIRS) + (digits >> np.uint64(16) & _PAIRS) * (base * base)
    return (digits & np.uint64(0xFFFFFFFF)) + (digits >> np.uint64(32)) * (base * base * base * base)
