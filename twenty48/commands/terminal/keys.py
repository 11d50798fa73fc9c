"""Key presses from a POSIX terminal, without waiting for Enter."""

import os
import re
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ARROWS = {"A": "UP", "B": "DOWN", "C": "RIGHT", "D": "LEFT"}
_KEY = re.compile(r"\x1b[\[O][\d;]*([A-Za-z~])|(.)", re.DOTALL)


def available() -> bool:
    return os.name == "posix" and sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def keyboard() -> Iterator[Callable[[float], list[str]]]:
    """A function that waits at most so many seconds, and returns the keys that were pressed."""
    import termios  # not on Windows
    import tty

    terminal = sys.stdin.fileno()

    def pressed(seconds: float) -> list[str]:
        if not select.select([terminal], [], [], seconds)[0]:
            return []
        text = os.read(terminal, 4096).decode(errors="ignore")
        return [_ARROWS.get(code, letter.lower()) for code, letter in _KEY.findall(text)]

    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal, termios.TCSANOW)
    try:
        yield pressed
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
