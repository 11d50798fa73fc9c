"""Stopping at a safe point. Signal handlers only set a flag, because kernels cannot be interrupted."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

requested = threading.Event()


class Interrupted(BaseException):
    """A stop was requested."""


def check() -> None:
    """Raise `Interrupted` if a stop was requested. Long loops call this about once a second."""
    if requested.is_set():
        raise Interrupted


@contextmanager
def on_signals() -> Iterator[None]:
    """Turn Ctrl-C, SIGTERM and a closed terminal into a stop request."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup still holds
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, lambda *_: requested.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
