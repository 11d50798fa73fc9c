"""Sixteen bytes in one SIMD register, as a Numba type. A board is one such value, a tile exponent a lane.

Everything here is target-independent LLVM, and can only be called from kernels. Comparisons give
masks: lanes of 255 or 0.
"""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

Lanes = Any  # in annotations: a value of LANES, which exists only inside kernels

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
VECTOR = ir.VectorType(I8, 16)


class VectorType(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        super().__init__(f"{element}x{count}")
        self.element, self.count = element, count


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        element = manager.lookup(numba_type.element).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(element, numba_type.count))


def load_and_store(own: VectorType) -> tuple[Any, Any]:
    """Kernel functions that take a contiguous array of any shape, and an index that counts whole vectors."""
    dtype, align = own.element, own.element.bitwidth // 8

    def pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
        data = context.make_array(array_type)(context, builder, array).data
        return builder.gep(builder.bitcast(data, context.get_value_type(own).as_pointer()), [index])

    @intrinsic
    def load_vector(typing_context: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(pointer(context, builder, array, *values), align=align)

        return (own(array, types.int64), emit) if is_contiguous(array, dtype) else None

    @intrinsic
    def store_vector(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            builder.store(values[2], pointer(context, builder, array, *values[:2]), align=align)
            return context.get_dummy_value()

        fits = is_contiguous(array, dtype) and array.mutable
        return (types.none(array, types.int64, own), emit) if fits else None

    return load_vector, store_vector


def is_contiguous(array: Any, dtype: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == dtype and array.layout == "C"


LANES = VectorType(types.uint8, 16)
load, store = load_and_store(LANES)


@intrinsic
def load_bytes(typing_context: Any, array: Any, start: Any, count: Any) -> Any:
    """`count` bytes of a contiguous array in the first lanes, and zeros in the others."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slot, data = cgutils.alloca_once(builder, VECTOR, zfill=True), _byte(context, builder, array, values)
        cgutils.raw_memcpy(builder, slot, data, values[2], 1)
        return builder.load(slot)

    return (LANES(array, types.int64, types.int64), emit) if is_contiguous(array, types.uint8) else None


@intrinsic
def store_bytes(typing_context: Any, array: Any, start: Any, count: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slot, data = cgutils.alloca_once_value(builder, values[3]), _byte(context, builder, array, values)
        cgutils.raw_memcpy(builder, data, slot, values[2], 1)
        return context.get_dummy_value()

    fits = is_contiguous(array, types.uint8) and array.mutable
    return (types.none(array, types.int64, types.int64, LANES), emit) if fits else None


def _byte(context: Any, builder: Any, array_type: Any, values: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, values[0]).data, [values[1]])


def operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a kernel function of one to three arguments from `emit(builder, *values)`."""

    def decorate(emit: Callable[..., Any]) -> Any:
        typed = result(*parameters), lambda context, builder, signature, values: emit(builder, *values)
        # Numba reads the number of arguments from the typing function.
        typers = [lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed]
        return intrinsic(typers[len(parameters) - 1])

    return decorate


def constant(element: Any, values: Iterable[int]) -> Any:
    """An LLVM vector constant."""
    numbers = [int(value) for value in values]
    return ir.Constant(ir.VectorType(element, len(numbers)), numbers)


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


@intrinsic
def pick(typing_context: Any, choices: Any, index: Any) -> Any:
    """`choices[index]` of a tuple, without the branches that Numba would make."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slot = cgutils.alloca_once_value(builder, values[0])
        return builder.load(builder.gep(slot, [I64(0), values[1]]))

    return choices.dtype(choices, types.int64), emit


@operation(LANES, types.uint8)
def splat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(VECTOR(None), value, I32(0))
    return builder.shuffle_vector(single, single, constant(I32, [0] * 16))


@operation(types.int64, LANES, types.int64)
def lane(builder: Any, lanes: Any, index: Any) -> Any:
    return builder.zext(builder.extract_element(lanes, index), I64)


def _comparison(operator: str) -> Any:
    return operation(LANES, LANES, LANES)(
        lambda builder, a, b: builder.sext(builder.icmp_unsigned(operator, a, b), VECTOR)
    )


def _elementwise(instruction: str) -> Any:
    return operation(LANES, LANES, LANES)(lambda builder, a, b: getattr(builder, instruction)(a, b))


equal, greater = _comparison("=="), _comparison(">")
add, subtract, both, either = (_elementwise(name) for name in ("add", "sub", "and_", "or_"))


@operation(types.int64, LANES)
def largest(builder: Any, lanes: Any) -> Any:
    return builder.zext(call_llvm(builder, "llvm.vector.reduce.umax.v16i8", I8, lanes), I64)


@operation(LANES, LANES, LANES, LANES)
def where(builder: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return builder.select(builder.icmp_signed("<", mask, VECTOR(None)), chosen, other)


@operation(types.int64, LANES)
def bits(builder: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 in the lowest bit."""
    return builder.zext(builder.bitcast(builder.icmp_signed("<", mask, VECTOR(None)), I16), I64)


@operation(types.int64, types.int64)
def count_bits(builder: Any, value: Any) -> Any:
    return builder.ctpop(value)


@operation(types.UniTuple(types.uint64, 2), LANES)
def halves(builder: Any, lanes: Any) -> Any:
    """Lanes 0-7 and 8-15 as two integers, for hashing."""
    words = builder.bitcast(lanes, ir.VectorType(I64, 2))
    return cgutils.pack_array(builder, [builder.extract_element(words, I32(i)) for i in range(2)])


@operation(LANES, LANES, LANES)
def permute(builder: Any, lanes: Any, order: Any) -> Any:
    """Lane i of the result is `lanes[order[i]]`. Every index must be below 16."""
    result = VECTOR(None)
    for i in range(16):  # LLVM turns this pattern into one byte shuffle
        source = builder.extract_element(order, I32(i))
        result = builder.insert_element(result, builder.extract_element(lanes, source), I32(i))
    return result


def shuffle(order: Iterable[int]) -> Any:
    """A function of one value: `permute` with a fixed order, in which index 16 gives zero."""
    indices = constant(I32, order)
    return operation(LANES, LANES)(lambda builder, a: builder.shuffle_vector(a, VECTOR(None), indices))


def shuffle_two(order: Iterable[int]) -> Any:
    """A function of two values that picks from their 32 lanes in a fixed order."""
    indices = constant(I32, order)
    return operation(LANES, LANES, LANES)(lambda builder, a, b: builder.shuffle_vector(a, b, indices))


@operation(types.UniTuple(types.int64, 4), LANES, LANES)
def sum_tiles_by_four(builder: Any, first: Any, second: Any) -> Any:
    """For each four lanes, the sum of 2**exponent over both values, where exponent 0 counts as nothing."""
    wide = ir.VectorType(I32, 16)
    ones, above_one = constant(I32, [1] * 16), constant(I32, [-2] * 16)
    tiles = builder.add(
        *(builder.and_(builder.shl(ones, builder.zext(x, wide)), above_one) for x in (first, second))
    )
    for size in (8, 4):
        even, odd = (constant(I32, range(start, 2 * size, 2)) for start in (0, 1))
        tiles = builder.add(*(builder.shuffle_vector(tiles, tiles, half) for half in (even, odd)))
    sums = [builder.zext(builder.extract_element(tiles, I32(i)), I64) for i in range(4)]
    return cgutils.pack_array(builder, sums)
