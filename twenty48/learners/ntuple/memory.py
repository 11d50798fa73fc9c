"""Help for loops that wait on memory: huge pages and prefetch."""

import mmap
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from twenty48.game.jit import inline
from twenty48.game.lanes import I8, I32, call_llvm
from twenty48.storage.files import with_huge_pages


def huge_zeros(count: int) -> np.ndarray:
    """float32 zeros on huge pages where the system has them. Untouched parts take no memory."""
    return np.frombuffer(with_huge_pages(mmap.mmap(-1, 4 * count, access=mmap.ACCESS_COPY)), np.float32)


def _prefetch(to_write: bool) -> Any:
    @intrinsic
    def start_to_fetch(typing_context: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            element = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
            pointer = builder.bitcast(element, I8.as_pointer())
            call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, I32(int(to_write)), I32(2), I32(1))
            return context.get_dummy_value()

        return types.none(array, types.int64), emit

    @inline
    def fetch_all(table: np.ndarray, indices: np.ndarray, stride: int) -> None:
        for start in range(0, len(indices), 8):
            for i in range(8):
                start_to_fetch(table, stride * indices[np.uint64(start + i)])

    return fetch_all


# The second also takes each cache line from any other core that has it.
fetch, claim = _prefetch(to_write=False), _prefetch(to_write=True)
