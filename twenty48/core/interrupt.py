"""Stopping at a safe point. Signal handlers only set a flag, because kernels cannot be interrupted."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

requested = threading.Event()


class Interrupted(BaseException):
    """A stop was requested."""


def check() -> None:
    """Raise `Interrupted` if a stop was requested. Long loops call this about once a second."""
    if requested.is_set():
        raise Interrupted


def listen() -> dict[int, Any]:
    """From now on, Ctrl-C, SIGTERM and a closed terminal request a stop. Returns the earlier handlers."""
    earlier = {}
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR2"):  # the last is submitit's warning of a pre-emption
        number = getattr(signal, name, None)
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):  # nohup holds
            earlier[number] = signal.signal(number, lambda *_: requested.set())
    return earlier


@contextmanager
def listening() -> Iterator[None]:
    earlier = listen()
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        requested.clear()


def stop_at_end_of_input() -> None:
    """For a child process. Its parent closes its standard input to stop it, or by dying."""

    def wait() -> None:
        while os.read(0, 1):
            pass
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=wait, daemon=True).start()
