"""What the benchmark's parts take, give and share."""

import math
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from twenty48.core.errors import InputError
from twenty48.core.machine import usable_cores
from twenty48.core.settings import Count, FilePath, Positive, Settings, Text, Threads
from twenty48.storage import record

_Place = Annotated[FilePath, AfterValidator(Path.absolute)]  # some parts run in a scratch folder


class BenchSettings(Settings):
    only: list[Text]
    seconds: Positive
    threads: Annotated[Threads, BeforeValidator(lambda count: usable_cores() if count is None else count)]
    ppo: list[Text]
    rounds: Count
    release: _Place | None
    pgx_python: _Place | None
    tdl2048: _Place | None
    teacher: _Place | None


class Row(NamedTuple):
    what: str
    ours: float
    unit: str
    baseline: float | None = None
    baseline_name: str = ""


def environment(program: str) -> dict[str, str]:
    """W&B stays offline, and another Python does not find our code."""
    variables = os.environ | {"WANDB_MODE": "offline"}
    return variables if program == sys.executable else variables | {"PYTHONPATH": ""}


def run(words: list[str], program: str = sys.executable) -> str:
    """What it prints."""
    done = subprocess.run([program, *words], env=environment(program), capture_output=True, text=True)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise InputError(f"{program} failed: {last_line}")
    return done.stdout


def train(words: str, python: str = sys.executable, threads: int = 1) -> Path:
    """The folder of the run."""
    machine = f"threads={threads} device=cpu tracker=none eval.games=1"
    run(["-m", "twenty48.train", *words.split(), *machine.split()], python)
    return max(Path().glob(f"outputs/*/*/{record.RESULT}"), key=os.path.getmtime).parent


def calls_a_second(setup: str, call: str, seconds: float, python: str = sys.executable) -> float:
    """By timeit, which prints `N loops, best of R: S sec per loop` for repeats of at least 0.2 seconds."""
    words = ["-u", "sec", "-r", str(math.ceil(seconds / 0.2)), "-s", setup, "-s", call, call]
    return 1 / float(run(["-m", "timeit", *words], python).split()[5])
