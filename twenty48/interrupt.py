"""Stopping at a safe point. Signal handlers only set a flag, because kernels cannot be interrupted."""

import signal
import threading

requested = threading.Event()


class Interrupted(BaseException):
    """A stop was requested."""


def check() -> None:
    """Raise `Interrupted` if a stop was requested. Long loops call this about once a second."""
    if requested.is_set():
        raise Interrupted


def listen() -> None:
    """From now on, Ctrl-C, SIGTERM and a closed terminal request a stop."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):  # nohup holds
            signal.signal(number, lambda *_: requested.set())
