"""Progress through a long list, while a sweep is planned."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

_FEW = 20


def counting(items: Sequence[Item], what: str) -> Iterator[Item]:
    """Silent if the work is quick. In a terminal it keeps to one line."""
    in_place = sys.stderr.isatty()
    start, end, every = ("\r\x1b[K", "\r", 0.2) if in_place else ("", "\n", 5)
    due, shown = time.monotonic() + every, False
    for done, item in enumerate(items):
        if len(items) > _FEW and time.monotonic() > due:
            print(f"{start}{what}: {done:,} of {len(items):,}", end=end, file=sys.stderr, flush=True)
            due, shown = time.monotonic() + every, True
        yield item
    if shown:
        print(start, end="", file=sys.stderr, flush=True)
