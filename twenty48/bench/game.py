"""The batched step with masks, on one core, against Pgx's jitted 2048."""

import importlib.util
import sys
import time
from pathlib import Path

import numpy as np

from twenty48.bench.rows import BenchSettings, Row, run
from twenty48.game import jit
from twenty48.game.batch import new_boards, step
from twenty48.game.generators import generators

BATCH = 4096
MOVES = 64  # of each fresh batch: few random games end this early, so nearly all steps are real ones


def measure(settings: BenchSettings) -> list[Row]:
    jit.set_threads(1)
    ours = _steps_a_second(settings.seconds)
    pgx = _pgx_steps_a_second(settings)
    against = "Pgx, jitted" if pgx else "Pgx: give pgx_python=PATH"
    return [Row("Batched step with masks, one core", ours, "steps/s", pgx, against)]


def _steps_a_second(seconds: float) -> float:
    """Random legal play, in which only the steps are timed."""
    random, states = np.random.default_rng(0), generators(np.arange(BATCH))
    times: list[float] = []
    while sum(times[MOVES:]) < seconds:  # the first batch warms up
        boards, legal = new_boards(states), np.ones((BATCH, 4), bool)
        for noise in random.random((MOVES, BATCH, 4), np.float32):
            moves = (noise + legal).argmax(axis=1)
            start = time.perf_counter()
            legal = step(boards, states, moves).legal
            times.append(time.perf_counter() - start)
    return BATCH / float(np.mean(times[MOVES:]))


def _pgx_steps_a_second(settings: BenchSettings) -> float | None:
    python = settings.pgx_python or (sys.executable if importlib.util.find_spec("pgx") else None)
    if not python:
        return None
    script = Path(__file__).with_name("pgx_speed.py")
    return float(run(python, ["-I", *map(str, (script, BATCH, MOVES, settings.seconds))]).split()[-1])
