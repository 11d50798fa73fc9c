"""What the benchmark's parts take and give."""

import time
from collections.abc import Callable
from typing import NamedTuple

from twenty48.core.settings import Count, FilePath, Positive, Settings, Text, Threads


class BenchSettings(Settings):
    only: list[Text]
    seconds: Positive
    threads: Threads | None
    ppo: list[Text]
    run_d_steps: Count
    release: FilePath | None
    pgx_python: FilePath | None
    tdl2048: FilePath | None
    teacher: FilePath | None


class Row(NamedTuple):
    what: str
    ours: float
    unit: str
    baseline: float | None = None
    baseline_name: str = ""


def rate(work: Callable[[], int], seconds: float) -> float:
    """Items a second on the wall clock. `work` returns how many it did; its first call only warms up."""
    work()
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not done:
        done += work()
    return done / elapsed
