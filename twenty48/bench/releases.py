"""What users call, in processes of their own, against another release where its Python is given."""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from twenty48.bench.rows import BenchSettings, Row, environment, run
from twenty48.core.errors import InputError
from twenty48.storage import record

_TRAIN = ["-m", "twenty48.train"]
_TEACHER = "agent.make=[+exp=teacher,tuples=4x6,steps=2M,eval.games=1]"
_LEARNERS = {
    "Run D, narrow": "+exp=runD budget=quick form=narrow steps=327680",
    "Run D, published": "+exp=runD steps=32768",
    "best": "+exp=best steps=163840",
    "A 4x6 teacher": "+exp=teacher tuples=4x6 steps=10M",
    "An endgame table": "+exp=endgame_table table.goal=64",
    "Labels": f"+exp=labels_deep labels.teacher.{_TEACHER} labels.games_per_shard=256 steps=300k",
    "A student": f"+exp=student distill.teacher.{_TEACHER} steps=400k distill.checks.times=1 "
    "distill.data.main.source.make=[+exp=labels,steps=1,labels.games_per_shard=64] "
    "distill.checks.games=2 distill.checks.own_games=2",
}
_SMOKE = "+exp=runD,runE budget=smoke seed=range(6)"
_GRID = (
    "+exp=runA,runB,runC,runD,runE budget=smoke seed=range(10) tracker=none "
    "ppo.gamma=0.9,0.95,0.99 ppo.clip_range=0.1,0.2,0.3"
)
_DECIDE = "agent.decide([[9, 8, 7, 5], [2, 3, 4, 4], [1, 2, 0, 0], [0, 1, 0, 0]])"
_ENV = "env = gymnasium.make('twenty48/Game2048-v0'); env.reset(seed=0); moves = itertools.cycle(range(4))"


def interfaces(settings: BenchSettings) -> Iterator[Row]:
    for name in ("ppo", "student"):
        decisions = partial(_calls_a_second, f"agent = twenty48.load('{name}')", _DECIDE, settings.seconds)
        yield _compared(settings, f"decide on one board, the shipped {name}", "boards/s", decisions)
    steps = partial(_calls_a_second, _ENV, "if env.step(next(moves))[2]: env.reset()", settings.seconds)
    yield _compared(settings, "One Gymnasium environment", "steps/s", steps)
    yield _compared(settings, "Planning a sweep of 450 jobs", "s", _planning_seconds)
    yield _compared(settings, "A sweep of 12 smoke jobs, W&B offline", "s", partial(_sweep_seconds, _SMOKE))


def learners(settings: BenchSettings) -> Iterator[Row]:
    for what, words in _LEARNERS.items():
        yield _compared(settings, f"{what}, one thread", "s", partial(_train_seconds, words))


def ablation(settings: BenchSettings) -> Iterator[Row]:
    yield _compared(settings, "make ablation", "s", partial(_sweep_seconds, "+study=ablation"))


def _compared(settings: BenchSettings, what: str, unit: str, measure: Callable[[str, Path], float]) -> Row:
    """`measure` takes a Python and an empty folder. The releases take turns, and their medians count."""
    pythons = [sys.executable, str(settings.release.absolute())] if settings.release else [sys.executable]
    results: list[list[float]] = [[] for _ in pythons]
    for _ in range(settings.rounds):
        for python, its_results in zip(pythons, results, strict=True):
            with tempfile.TemporaryDirectory() as folder:
                its_results.append(measure(python, Path(folder)))
    if not settings.release:
        return Row(what, median(results[0]), unit, None, "the other release: give release=PYTHON")
    return Row(what, median(results[0]), unit, median(results[1]), "the other release")


def _calls_a_second(setup: str, call: str, seconds: float, python: str, folder: Path) -> float:
    """By timeit, which prints `N loops, best of R: S sec per loop` for repeats of at least 0.2 seconds."""
    words = ["-u", "sec", "-r", str(math.ceil(seconds / 0.2)), "-s", "import itertools, gymnasium, twenty48"]
    return 1 / float(run(python, ["-m", "timeit", *words, "-s", setup, "-s", call, call], folder).split()[5])


def _train_seconds(words: str, python: str, folder: Path) -> float:
    has_forms = "import twenty48; print((twenty48.CONF / 'form').is_dir())"
    if "form=narrow" in words and "False" in run(python, ["-c", has_forms], folder):
        words = words.replace("form=narrow", "")  # up to 0.4.0, budget=quick implied it
    run(python, [*_TRAIN, *words.split(), "threads=1", "device=cpu", "tracker=none", "eval.games=1"], folder)
    last = max(folder.glob(f"outputs/*/*/{record.RESULT}"), key=lambda path: path.stat().st_mtime)
    return json.loads(last.read_bytes())["train_seconds"]


def _sweep_seconds(words: str, python: str, folder: Path) -> float:
    run(python, [*_TRAIN, "+exp=runD", "budget=smoke", "output_dir=warm"], folder)  # compiles the kernels
    start = time.perf_counter()
    run(python, [*_TRAIN, "-m", *words.split()], folder)
    return time.perf_counter() - start


def _planning_seconds(python: str, folder: Path) -> float:
    """Until the first file is written, which follows the last check."""
    start, words, quiet = time.perf_counter(), [python, *_TRAIN, "-m", *_GRID.split()], subprocess.DEVNULL
    with subprocess.Popen(words, cwd=folder, env=environment(python), stdout=quiet, stderr=quiet) as sweep:
        while not (folder / "outputs").exists():
            if sweep.poll() is not None:
                raise InputError(f"{python} failed to plan a sweep")
            time.sleep(0.02)
        sweep.terminate()
        return time.perf_counter() - start
