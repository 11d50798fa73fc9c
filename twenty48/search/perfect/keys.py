"""A small board as two numbers, which all its images share: its layer and its key.

The layer is half the sum of the tiles. The key has four bits for each of the first eight cells, and a ninth
cell holds the rest of the sum. Keys are scrambled, so that those of a layer spread evenly over 32 bits.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from twenty48.game.grid import lanes_of, load_board
from twenty48.game.jit import hot_kernel, inline
from twenty48.game.lanes import (
    I8,
    I32,
    LANES,
    Lanes,
    call_llvm,
    constant,
    count_bits,
    either,
    equal,
    load,
    operation,
    permute,
    splat,
    where,
)
from twenty48.game.rules import tile_sum
from twenty48.game.settings import Shape
from twenty48.game.symmetry import LANE_ORDERS

_SCRAMBLE = 0x9E3779B1
_UNSCRAMBLE = pow(_SCRAMBLE, -1, 2**32)
_LANE = np.arange(16, dtype=np.uint8)
_NO_CELL = 15  # a lane that is empty on every small board


class Coding(NamedTuple):
    rows: int
    columns: int
    lanes: np.ndarray  # uint8 [9]: of each cell
    # uint8 [2, 2, 16]: for four symmetries at a time, the lanes of cells 0, 2, 4, 6, and those of 1, 3, 5, 7
    orders: np.ndarray


def coding_of(shape: Shape) -> Coding:
    lanes = np.full(9, _NO_CELL, np.uint8)
    lanes[: shape[0] * shape[1]] = lanes_of(shape)
    orders = LANE_ORDERS[shape][:, lanes[:8]].reshape(2, 16, 2).swapaxes(1, 2)
    return Coding(shape[0], shape[1], lanes, np.ascontiguousarray(orders))


@operation(LANES, LANES)
def _times_sixteen(builder: Any, lanes: Any) -> Any:
    return builder.shl(lanes, constant(I8, [4] * 16))


@operation(types.uint32, LANES, LANES)
def _least_word(builder: Any, first: Any, second: Any) -> Any:
    """The least of the eight 32-bit words in two registers."""
    words = (builder.bitcast(lanes, ir.VectorType(I32, 4)) for lanes in (first, second))
    all_words = builder.shuffle_vector(*words, constant(I32, range(8)))
    return call_llvm(builder, "llvm.vector.reduce.umin.v8i32", I32, all_words)


@inline
def key_of(coding: Coding, board: Lanes) -> np.uint32:
    # Shifting before `permute`, and not after it, lets LLVM keep each as one instruction.
    orders, high = coding.orders, _times_sixteen(board)
    first = either(permute(board, load(orders, 0)), permute(high, load(orders, 1)))
    second = either(permute(board, load(orders, 2)), permute(high, load(orders, 3)))
    return np.uint32(_least_word(first, second) * np.uint64(_SCRAMBLE))


@inline
def board_of(coding: Coding, layer: int, key: np.uint32) -> Lanes:
    digits, board = np.int64(np.uint32(key * np.uint64(_UNSCRAMBLE))), splat(0)
    for cell in range(8):
        board = _with_tile(board, coding.lanes[cell], digits >> 4 * cell & 15)
    rest = 2 * layer - tile_sum(board)
    return _with_tile(board, coding.lanes[8], count_bits(max(rest - 1, 0)))


@inline
def _with_tile(board: Lanes, lane: int, exponent: Any) -> Lanes:
    return where(equal(load(_LANE, 0), splat(lane)), splat(exponent), board)


def encode(coding: Coding, boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The layers and the keys of uint8 [N, rows, columns]."""
    layers, keys = np.empty(len(boards), np.int64), np.empty(len(boards), np.uint32)
    _encode(coding, boards, layers, keys)
    return layers, keys


@hot_kernel
def _encode(coding: Coding, boards: np.ndarray, layers: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(boards)):
        board = load_board(boards, i)
        layers[i], keys[i] = tile_sum(board) // 2, key_of(coding, board)
