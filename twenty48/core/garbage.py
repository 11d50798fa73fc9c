"""Python's collector takes a quarter of a short command's time, in its imports and at its exit."""

import atexit
import gc
import sys

_USUAL = gc.get_threshold()


def collect_seldom() -> None:
    gc.set_threshold(100_000)
    atexit.register(_skip_the_last_collection)


def collect_as_usual() -> None:
    """Before long work, in which a few cycles could hold large arrays."""
    gc.set_threshold(*_USUAL)


def _skip_the_last_collection() -> None:
    if "triton" not in sys.modules:  # which comes with CUDA builds of torch, and would list pages of leaks
        gc.freeze()
