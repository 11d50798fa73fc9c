"""An n-tuple network: an afterstate's value is the sum of one weight per tuple and symmetry.

A baseline, looked up by the sum of the tiles, may be added. Every move leaves that sum alike, so the baseline
takes the part of the value that cannot change a choice, and the tuples learn only what can.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from twenty48.game.grid import Grid, grid_of, load_board, sized
from twenty48.game.jit import hot_kernel, inline
from twenty48.game.lanes import (
    I8,
    I32,
    LANES,
    VECTOR,
    Lanes,
    both,
    constant,
    either,
    greater,
    largest,
    load,
    operation,
    permute,
    splat,
    store,
    where,
)
from twenty48.game.rules import tile_sum
from twenty48.game.symmetry import LANE_ORDERS, symmetries_of
from twenty48.learners.ntuple.memory import fetch
from twenty48.learners.ntuple.settings import Tables
from twenty48.search.endgames.lookup import Solved, afterstate_chance, find

BASELINE_SIZE = 2**15  # entries, one for every 8 of the tile sum
_MARK = 15  # an exponent that no small tile has, so that marked boards get weights of their own
_WORDS = ir.VectorType(I32, 4)


class Layout(NamedTuple):
    """How a board becomes indices.

    Each byte of an index holds two cells, with their exponents' low two bits in its low half. From five cells
    on, the first byte's high half then trades places with the third's low half. Most moves change only low
    bits, so they stay on the same pages of memory.
    """

    # uint8 [blocks, 6, 16]. Each block gives four symmetries' indices as 4 x 4 bytes: the first cell
    # of each pair, the second, a mask for the tuple's length, one for the bits that trade, and its offset.
    # The last row has the largest exponent that reads as a 2.
    blocks: np.ndarray
    stage_offsets: np.ndarray  # uint32 [32], by largest exponent


class Network(NamedTuple):
    weights: np.ndarray
    shape: Layout
    baseline: np.ndarray = np.zeros(0, np.float32)  # empty if there is none
    tables: Solved | None = None


def layout(tables: Tables, stages: int | None = None) -> Layout:
    """With `stages`, only that many are in use, and the last of them serves all larger tiles."""
    orders = LANE_ORDERS[tables.game.shape][symmetries_of(tables.game.shape)]
    if len(orders) * len(tables.tuples) % 8:  # weights are summed by eights, so each is read twice
        orders = np.tile(orders, (2, 1))
    blocks = np.zeros((len(tables.tuples), len(orders) // 4, 6, 16), np.uint8)
    offset = 0
    for block, (name, alike), size in zip(blocks, tables.parsed, tables.table_sizes, strict=True):
        cells = orders[:, [int(cell, 16) for cell in name.ljust(8, "0")]]
        block[:, 0], block[:, 1] = cells[:, 0::2].reshape(-1, 16), cells[:, 1::2].reshape(-1, 16)
        block[:, 2:5].view("<u4")[:] = [
            [sum(0x33 << (8 * (i // 2) + 2 * (i % 2)) for i in range(len(name)))],
            [0xF0 if len(name) > 4 else 0],
            [offset],
        ]
        block[:, 5] = alike.bit_length() - 1
        offset += size
    tiles = tables.stage_tiles[: None if stages is None else stages - 1]
    stage = np.searchsorted(tiles, 2 ** np.arange(32), side="right")
    return Layout(blocks.reshape(-1, 6, 16), (stage * tables.stage_size).astype(np.uint32))


@operation(LANES, LANES)
def _times_four(builder: Any, lanes: Any) -> Any:
    return builder.shl(lanes, constant(I8, [2] * 16))


@operation(LANES, LANES, LANES)
def _traded(builder: Any, lanes: Any, mask: Any) -> Any:
    """In each 32-bit word, the masked bits trade places with those 12 above them."""
    words, twelve = builder.bitcast(lanes, _WORDS), constant(I32, [12] * 4)
    unlike = builder.and_(builder.xor(builder.lshr(words, twelve), words), builder.bitcast(mask, _WORDS))
    return builder.bitcast(builder.xor(words, builder.or_(unlike, builder.shl(unlike, twelve))), VECTOR)


@operation(LANES, LANES, LANES, types.uint32)
def _add_words(builder: Any, first: Any, second: Any, scalar: Any) -> Any:
    """The sum as four 32-bit words."""
    single = builder.insert_element(_WORDS(None), scalar, I32(0))
    total = builder.shuffle_vector(single, single, constant(I32, [0] * 4))
    for lanes in (first, second):
        total = builder.add(total, builder.bitcast(lanes, _WORDS))
    return builder.bitcast(total, VECTOR)


@inline
def write_indices(board: Lanes, shape: Layout, index_bytes: np.ndarray, row: int) -> None:
    """Fill a row of a uint32 [rows, lookups] array, given as its bytes. Tiles above 32768 read as 32768."""
    blocks = shape.blocks
    stage_offset = shape.stage_offsets[np.uint64(largest(board))]
    clipped = where(greater(board, splat(15)), splat(15), board)
    exact = either(both(clipped, splat(0b0011)), _times_four(both(clipped, splat(0b1100))))
    occupied = both(greater(board, splat(0)), splat(1))
    for i in range(len(blocks)):
        # A comparison, because a lookup by `permute` here doubles an evaluation's time.
        low = where(greater(clipped, load(blocks, 6 * i + 5)), exact, occupied)
        high = _times_four(low)
        packed = either(permute(low, load(blocks, 6 * i)), permute(high, load(blocks, 6 * i + 1)))
        indices = _traded(both(packed, load(blocks, 6 * i + 2)), load(blocks, 6 * i + 3))
        store(index_bytes, row * len(blocks) + i, _add_words(indices, load(blocks, 6 * i + 4), stage_offset))


@inline
def baseline_index(board: Lanes) -> np.uint64:
    return np.uint64(min(tile_sum(board) >> 3, BASELINE_SIZE - 1))


@inline
def total(weights: np.ndarray, indices: np.ndarray) -> np.float32:
    value = np.float32(0)
    for start in range(0, len(indices), 8):
        value += _four(weights, indices, start) + _four(weights, indices, start + 4)
    return value


@inline
def _four(weights: np.ndarray, indices: np.ndarray, start: int) -> np.float32:
    # Unsigned positions spare Numba's check for negative ones.
    a, b = weights[indices[np.uint64(start)]], weights[indices[np.uint64(start + 1)]]
    c, d = weights[indices[np.uint64(start + 2)]], weights[indices[np.uint64(start + 3)]]
    return (a + b) + (c + d)


@inline
def with_tables(tables: Solved | None, afterstate: Lanes) -> tuple[Lanes, np.float32]:
    """The board that the network reads, and the factor on its value.

    An afterstate that an endgame table serves is worth its chance of the goal times the value of winning.
    The network learns that value from the large tiles alone, with a mark in every free cell.
    """
    if tables is None:
        return afterstate, np.float32(1)
    table, place, large = find(tables, afterstate)
    if table >= 0:
        chance = afterstate_chance(tables, table, afterstate, place, large)
        if chance >= 0:
            return where(large, afterstate, splat(_MARK)), np.float32(chance)
    return afterstate, np.float32(1)


def afterstate_values(network: Network, boards: np.ndarray) -> np.ndarray:
    values, factors = np.zeros(len(boards), np.float32), np.empty(4, np.float32)
    indices = np.empty((4, 4 * len(network.shape.blocks)), np.uint32)
    _write_values(network, boards, indices, indices.view(np.uint8), factors, values)
    return values


@hot_kernel
def _write_values(network: Network, boards: np.ndarray, *others: np.ndarray) -> None:
    _values_loop(grid_of(boards), network, boards, *others)


@sized
def _values_loop(
    grid: Grid,
    network: Network,
    boards: np.ndarray,
    indices: np.ndarray,
    index_bytes: np.ndarray,
    factors: np.ndarray,
    values: np.ndarray,
) -> None:
    """Each board's weights are fetched three boards before they are summed."""
    weights, shape, baseline, tables = network
    for i in range(len(boards) if len(baseline) else 0):
        values[i] = baseline[baseline_index(load_board(boards, i))]
    for i in range(len(boards) + 3):
        if i < len(boards):
            seen, factors[i & 3] = with_tables(tables, load_board(boards, i))
            write_indices(seen, shape, index_bytes, i & 3)
            fetch(weights, indices[i & 3], 1)
        if i >= 3:
            slot = (i - 3) & 3
            values[i - 3] = factors[slot] * (total(weights, indices[slot]) + values[i - 3])
