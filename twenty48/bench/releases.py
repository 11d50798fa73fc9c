"""What users call, in processes of their own, against another release where its Python is given."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

from twenty48.bench.rows import BenchSettings, Row, calls_a_second, environment, run, train
from twenty48.core.errors import InputError
from twenty48.storage import record

_SWEEP = ["-m", "twenty48.train", "-m"]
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
_ENV = """import itertools, gymnasium, twenty48
env = gymnasium.make('twenty48/Game2048-v0'); env.reset(seed=0); moves = itertools.cycle(range(4))"""


def interfaces(settings: BenchSettings) -> Iterator[Row]:
    for name in ("ppo", "student"):
        setup = f"import twenty48; agent = twenty48.load('{name}')"
        decisions = partial(calls_a_second, setup, _DECIDE, settings.seconds)
        yield _compared(settings, f"decide on one board, the shipped {name}", "boards/s", decisions)
    steps = partial(calls_a_second, _ENV, "if env.step(next(moves))[2]: env.reset()", settings.seconds)
    yield _compared(settings, "One Gymnasium environment", "steps/s", steps)
    yield _compared(settings, "Planning a sweep of 450 jobs", "s", _planning_seconds)
    yield _compared(settings, "A sweep of 12 smoke jobs, W&B offline", "s", partial(_sweep_seconds, _SMOKE))


def learners(settings: BenchSettings) -> Iterator[Row]:
    for what, words in _LEARNERS.items():
        yield _compared(settings, f"{what}, one thread", "s", partial(_train_seconds, words))


def ablation(settings: BenchSettings) -> Iterator[Row]:
    yield _compared(settings, "make ablation", "s", partial(_sweep_seconds, "+study=ablation"))


def _compared(settings: BenchSettings, what: str, unit: str, measure: Callable[[str], float]) -> Row:
    """`measure` takes a Python. The releases take turns, and their medians count."""
    pythons = [sys.executable, str(settings.release)] if settings.release else [sys.executable]
    results = []
    for python in pythons * settings.rounds:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            results.append(measure(python))
    if not settings.release:
        return Row(what, median(results), unit, None, "the other release: give release=PYTHON")
    return Row(what, median(results[0::2]), unit, median(results[1::2]), "the other release")


def _train_seconds(words: str, python: str) -> float:
    has_forms = "import twenty48; print((twenty48.CONF / 'form').is_dir())"
    if "form=narrow" in words and "False" in run(["-c", has_forms], python):
        words = words.replace("form=narrow", "")  # up to 0.4.0, budget=quick implied it
    return json.loads((train(words, python) / record.RESULT).read_bytes())["train_seconds"]


def _sweep_seconds(words: str, python: str) -> float:
    train("+exp=runD budget=smoke seed=99", python)  # compiles the kernels
    return timeit(lambda: run([*_SWEEP, *words.split()], python), number=1)


def _planning_seconds(python: str) -> float:
    """Until the first file is written, which follows the last check."""
    start, words, quiet = time.perf_counter(), [python, *_SWEEP, *_GRID.split()], subprocess.DEVNULL
    with subprocess.Popen(words, env=environment(python), stdout=quiet, stderr=quiet) as sweep:
        while not Path("outputs").exists():
            if sweep.poll() is not None:
                raise InputError(f"{python} failed to plan a sweep")
            time.sleep(0.02)
        sweep.terminate()
        return time.perf_counter() - start
