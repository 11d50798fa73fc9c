"""How kernels are compiled, cached and spread over threads."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import caching, event

from twenty48.core.machine import usable_cores
from twenty48.core.sources import code_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_threads: int | None = None
_this_thread = threading.local()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _compile_cached(function)


def hot_kernel(function: Function) -> Function:
    """A `kernel` without reference counting, for hot loops that pass arrays around. It cannot allocate."""
    return _compile_cached(function, _nrt=False)


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call. It cannot allocate."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **options)(function)


class _ByDigest(caching.UserProvidedCacheLocator):
    """The folder's name tells the code, so copies of it in other places can share the kernels."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return ""


def _compile_cached(function: Function, **options: Any) -> Function:
    # Numba's cache misses changes to callees in other files, so the folder is named after all of them.
    config = numba.config
    shared = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    root = Path(config.CACHE_DIR or platformdirs.user_cache_dir("twenty48"))
    folder = root / f"kernels-{code_digest(function.__module__)}"
    cacheable = function.__module__.startswith("twenty48.") and _is_writable(folder)
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}.{_ByDigest.__name__}"
    try:
        return numba.njit(cache=cacheable, nogil=True, error_model="numpy", **options)(function)
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = shared


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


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
