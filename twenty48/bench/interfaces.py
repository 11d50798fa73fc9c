"""What users call, in processes of their own, against another release where its Python is given."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from twenty48.bench.rows import BenchSettings, Row, run
from twenty48.core.errors import InputError

Measure = Callable[[str, Path], float]  # from a Python and an empty folder

TRAIN = ["-m", "twenty48.train"]

_SMOKE = [*TRAIN, "-m", "+exp=runD,runE", "budget=smoke", "seed=range(6)"]
_GRID = [
    *(*TRAIN, "-m", "+exp=runA,runB,runC,runD,runE", "budget=smoke", "seed=range(10)"),
    *("ppo.gamma=0.9,0.95,0.99", "ppo.clip_range=0.1,0.2,0.3"),
]
_DECIDE = """
agent, board = twenty48.load("{}"), [[9, 8, 7, 5], [2, 3, 4, 4], [1, 2, 0, 0], [0, 1, 0, 0]]
def call(i):
    agent.decide(board)
"""
_STEP = """
env = gymnasium.make("twenty48/Game2048-v0")
env.reset(seed=0)
def call(i):
    if env.step(i % 4)[2]:
        env.reset()
"""
_TIMED = """
import itertools, time, gymnasium, twenty48
{}
call(0)
end = time.perf_counter() + {seconds}
print(next(i for i in itertools.count(1) if call(i) or time.perf_counter() > end) / {seconds})
"""


def measure(settings: BenchSettings) -> list[Row]:
    def calls(code: str) -> Measure:
        script = _TIMED.format(code, seconds=settings.seconds)
        return lambda python, folder: float(run(python, ["-c", script], folder))

    return [
        *(
            compared(
                settings, f"decide on one board, the shipped {name}", "boards/s", calls(_DECIDE.format(name))
            )
            for name in ("ppo", "student")
        ),
        compared(settings, "One Gymnasium environment", "steps/s", calls(_STEP)),
        compared(settings, "Planning a sweep of 450 jobs", "s", _planning),
        compared(settings, "A sweep of 12 smoke jobs, W&B offline", "s", timed(_SMOKE)),
    ]


def compared(settings: BenchSettings, what: str, unit: str, measured: Measure) -> Row:
    def with_python(python: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return measured(python, Path(folder))

    ours = with_python(sys.executable)
    if not settings.release:
        return Row(what, ours, unit, None, "the other release: give release=PYTHON")
    return Row(what, ours, unit, with_python(str(settings.release.absolute())), "the other release")


def timed(words: list[str]) -> Measure:
    def seconds(python: str, folder: Path) -> float:
        run(python, [*TRAIN, "+exp=runD", "budget=smoke", "output_dir=warm"], folder)  # compiles the kernels
        start = time.perf_counter()
        run(python, words, folder)
        return time.perf_counter() - start

    return seconds


def _planning(python: str, folder: Path) -> float:
    """Until the first file is written, which follows the last check."""
    start, words = time.perf_counter(), [python, *_GRID, "tracker=none"]
    sweep = psutil.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not (folder / "outputs").exists():
        if sweep.poll() is not None:
            raise InputError(f"{python} failed to plan a sweep")
        time.sleep(0.02)
    seconds = time.perf_counter() - start
    for process in [sweep, *sweep.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    sweep.wait()
    return seconds
