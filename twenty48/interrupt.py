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


def listen(*, at_once: bool = False) -> None:
    """From now on, Ctrl-C, SIGTERM and a closed terminal request a stop. `at_once` also raises it."""

    def handle(*_: object) -> None:
        requested.set()
        if at_once:
            raise Interrupted

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):  # nohup holds
            signal.signal(number, handle)
