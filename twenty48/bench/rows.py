"""What the benchmark's parts take, give and share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from twenty48.core.errors import InputError
from twenty48.core.machine import usable_cores
from twenty48.core.settings import Count, FilePath, Positive, Settings, Text, Threads
from twenty48.learners.settings import RunConfig
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.plan import Planner


class BenchSettings(Settings):
    only: list[Text]
    seconds: Positive
    threads: Threads | None
    ppo: list[Text]
    rounds: Count
    release: FilePath | None
    pgx_python: FilePath | None
    tdl2048: FilePath | None
    teacher: FilePath | None

    @property
    def thread_count(self) -> int:
        return self.threads or usable_cores()


class Row(NamedTuple):
    what: str
    ours: float
    unit: str
    baseline: float | None = None
    baseline_name: str = ""


def rate(work: Callable[[], int], seconds: float) -> float:
    """Items a second on the wall clock. `work` returns how many it did, and has been warmed up."""
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not done:
        done += work()
    return done / elapsed


def planned_config(overrides: list[str], threads: int) -> RunConfig:
    """The settings that a train command would have."""
    return Planner(Composer("train")).plan([[*overrides, f"threads={threads}", "device=cpu"]])[0].config


def environment(program: str | Path) -> dict[str, str]:
    """W&B stays offline, and another Python does not find our code."""
    variables = os.environ | {"WANDB_MODE": "offline"}
    return variables if program == sys.executable else variables | {"PYTHONPATH": ""}


def run(program: str | Path, words: list[str], folder: Path | None = None) -> str:
    """What it prints."""
    done = subprocess.run(
        [program, *words], cwd=folder, env=environment(program), capture_output=True, text=True
    )
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise InputError(f"{program} failed: {last_line}")
    return done.stdout
