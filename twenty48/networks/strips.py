"""A strip of 64 floats that stays in SIMD registers, as a Numba type. It exists only inside kernels.

Numba's own loops keep an array's sums in memory, which takes twice the time.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from twenty48.game.lanes import I32, I64, call_llvm, constant, operation

STRIP = 64

_VECTOR = ir.VectorType(ir.FloatType(), STRIP)


class _StripType(types.Type):
    def __init__(self) -> None:
        super().__init__("Strip")


@register_model(_StripType)
class _StripModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_STRIP = _StripType()


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [index])


def _holds_strips(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load_strip(typing_context: Any, array: Any, index: Any) -> Any:
    """Numbers 64·index to 64·index + 63 of a contiguous float32 array of any shape."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=4)

    return (_STRIP(array, types.int64), emit) if _holds_strips(array) else None


@intrinsic
def store_strip(typing_context: Any, array: Any, index: Any, strip: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.int64, _STRIP), emit) if _holds_strips(array) else None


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

    fits = _holds_strips(source) and _holds_strips(target)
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
