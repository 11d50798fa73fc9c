"""How kernels are compiled, cached and spread over threads."""

import os
import pickle
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import numba
import platformdirs
from llvmlite import binding as llvm
from numba.core import caching, codegen, event, serialize

from twenty48.core.machine import usable_cores
from twenty48.core.sources import kernel_digest

_threads: int | None = None
_this_thread = threading.local()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _compile_cached(function)


def hot_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` without reference counting, for hot loops that pass arrays around. It cannot allocate."""
    return _compile_cached(function, _nrt=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper that only kernels call. It cannot allocate."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **options)(function)


def _compile_cached[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if function.__module__.startswith("twenty48."):
        compiled._cache = _ForgivingCache(function)
    return compiled


class _Locator(caching.UserProvidedCacheLocator):
    """A folder for each version of the code, because Numba misses edits to callees in other files."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("twenty48"))
        self._cache_path = str(root / f"kernels-{kernel_digest(function.__module__)}-{_cpu_kind()}")

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(function, file)


@cache
def _cpu_kind() -> str:
    """Numba writes its index without a lock, so CPUs that shared a folder could get each other's code."""
    name = numba.config.CPU_NAME or llvm.get_host_cpu_name()
    features = numba.config.CPU_FEATURES or codegen.get_host_cpu_features()
    return f"{name}-{zlib.crc32(features.encode()):08x}"


class _Checksummed(caching.CompileResultCacheImpl):
    """zlib's checksum keeps damaged machine code from being run."""

    _locator_classes = (_Locator,)

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)), level=1)

    def rebuild(self, context: Any, stored: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class _ForgivingCache(caching.FunctionCache):
    """A cache that is full, read-only or damaged costs only the time to compile."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def clock() -> float:
    """Seconds that stand still while a kernel is compiled, or loaded from the cache."""
    return time.monotonic() - (_compiling.duration if _compiling.done else 0)


def set_threads(count: int) -> None:
    global _threads
    _threads = count


def get_threads() -> int:
    return _threads or min(numba.config.NUMBA_NUM_THREADS, usable_cores())


def parallel(function: Callable[..., object], count: int, *arguments: Any, grain: int = 16384) -> None:
    """Call `function(start, stop, *arguments)` on ranges that cover `count` items, on all threads.

    `grain` is the fewest items worth a thread. Plain threads stand in for `prange`, whose runtime
    overrides torch's thread count, kills forked children and is slow to compile.
    """
    if count < 2 * grain or (threads := get_threads()) == 1 or hasattr(_this_thread, "in_pool"):
        function(0, count, *arguments)
        return
    pieces = min(count // grain, 4 * threads)
    pool = _pool(threads, os.getpid())
    edges = [count * piece // pieces for piece in range(pieces + 1)]
    for result in [pool.submit(function, *edges[i : i + 2], *arguments) for i in range(pieces)]:
        result.result()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool without its threads."""
    return ThreadPoolExecutor(threads, initializer=setattr, initargs=(_this_thread, "in_pool", True))
