"""The CPU accelerator of the shipped networks. It computes what their plain torch code does, only faster.

`switch.py` decides when it stands in, and `kernels=false` turns it off.
"""

from collections.abc import Iterator
from contextlib import contextmanager

_enabled = True


def use_kernels(enabled: bool) -> None:
    """For this process. It lies here so that a command can call it without importing torch."""
    global _enabled
    _enabled = enabled


def kernels_are_on() -> bool:
    return _enabled


@contextmanager
def without_kernels() -> Iterator[None]:
    before = _enabled
    use_kernels(False)
    try:
        yield
    finally:
        use_kernels(before)
