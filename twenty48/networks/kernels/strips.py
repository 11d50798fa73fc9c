"""A strip of 64 floats that stays in SIMD registers, as a Numba type. It exists only inside kernels.

Numba's own loops keep an array's sums in memory, which takes twice the time.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from twenty48.game.lanes import (
    I32,
    I64,
    VectorType,
    call_llvm,
    constant,
    is_contiguous,
    load_and_store,
    operation,
)

STRIP = 64

_VECTOR = ir.VectorType(ir.FloatType(), STRIP)


_STRIP = VectorType(types.float32, STRIP)
load_strip, store_strip = load_and_store(_STRIP)


@intrinsic
def transpose_eight(typing_context: Any, source: Any, start: Any, target: Any, target_start: Any) -> Any:
    """Copy 8x8 numbers, transposed, between arrays whose rows are strips. The starts count numbers."""
    eight = ir.VectorType(ir.FloatType(), 8)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def pointers(kind: Any, array: Any, first: Any) -> list[Any]:
            corner = builder.gep(context.make_array(kind)(context, builder, array).data, [first])
            rows = (builder.gep(corner, [I64(row * STRIP)]) for row in range(8))
            return [builder.bitcast(row, eight.as_pointer()) for row in rows]

        rows = [builder.load(row, align=4) for row in pointers(source, *values[:2])]
        for step in (1, 2, 4):  # exchange this bit between each number's row and its column
            low = [8 + i - step if i & step else i for i in range(8)]
            for row in (row for row in range(8) if not row & step):
                pair = rows[row], rows[row + step]
                rows[row] = builder.shuffle_vector(*pair, constant(I32, low))
                rows[row + step] = builder.shuffle_vector(*pair, constant(I32, [i + step for i in low]))
        for row, pointer in zip(rows, pointers(target, *values[2:]), strict=True):
            builder.store(row, pointer, align=4)
        return context.get_dummy_value()

    fits = is_contiguous(source, types.float32) and is_contiguous(target, types.float32)
    return (types.none(source, types.int64, target, types.int64), emit) if fits else None


@operation(_STRIP, _STRIP, types.float32, _STRIP)
def add_scaled(builder: Any, total: Any, factor: Any, strip: Any) -> Any:
    """`total + factor * strip`."""
    single = builder.insert_element(_VECTOR(None), factor, I32(0))
    factors = builder.shuffle_vector(single, single, constant(I32, [0] * STRIP))
    return call_llvm(builder, f"llvm.fmuladd.v{STRIP}f32", _VECTOR, factors, strip, total)


@operation(types.uint64, _STRIP)
def nonzero_bits(builder: Any, strip: Any) -> Any:
    """A bit for each number that is not 0, NaN included."""
    return builder.bitcast(builder.fcmp_unordered("!=", strip, _VECTOR(None)), I64)


@operation(types.int64, types.uint64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(1))
