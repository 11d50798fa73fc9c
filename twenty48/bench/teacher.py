"""The teacher's speeds, against TDL2048 where its binary is given."""

import re
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

from twenty48.bench.rows import BenchSettings, Row, planned_config, rate, run
from twenty48.core.errors import InputError
from twenty48.data.labelling import collect, label
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import timesteps
from twenty48.evaluation.loading import load_agent
from twenty48.game import jit
from twenty48.learners.ntuple.learner import TeacherLearner
from twenty48.learners.ntuple.settings import TeacherRun

# Plain TD(0) from zero, as the peer does by default. Both sides do the same amount of it.
_TD0 = [
    "tuples=4x6",
    "teacher.coherence=false",
    "teacher.learning_rate=0.1",
    "teacher.trace_decay=0",
    "teacher.retry=0",
    "teacher.baseline_rate=0",
    "teacher.objective.move_reward=0",
]
_THOUSANDS_OF_GAMES, _MOVES = 20, 22_000_000


def measure(settings: BenchSettings) -> list[Row]:
    peer = _peer_speeds(settings.tdl2048) if settings.tdl2048 else (None, None)
    against = "TDL2048" if settings.tdl2048 else "TDL2048: give tdl2048=PATH"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        two, one = _training_speed(2, folder), _training_speed(1, folder)
        playing = _playing_speed(load_agent(folder), settings.seconds)
        labelling = [_labelling(settings.teacher or folder, depth, settings.seconds) for depth in (2, 3)]
    return [
        Row("4x6 TD(0) training, one core", one, "moves/s", peer[0], against),
        Row("4x6 1-ply play, one core", playing, "moves/s", peer[1], against),
        Row("4x6 TD(0) training, two threads", two, "moves/s", one, "one thread"),
        *labelling,
    ]


def _training_speed(threads: int, folder: Path) -> float:
    """Over the last quarter of a short run, which is saved in `folder`."""
    jit.set_threads(threads)
    config = planned_config(["+exp=teacher_small", *_TD0, "steps=1G"], threads)
    assert isinstance(config, TeacherRun)
    learner = TeacherLearner(config, folder)
    while learner.steps < 0.75 * _MOVES:
        learner.advance()
    first, began = learner.steps, time.perf_counter()
    while learner.steps < _MOVES:
        learner.advance()
    speed = (learner.steps - first) / (time.perf_counter() - began)
    learner.save()
    return speed


def _playing_speed(agent: Agent, seconds: float) -> float:
    """Through the loop that evaluation uses."""
    playing = timesteps(agent.choose, np.arange(1_000_000))
    for _ in islice(playing, 1000):  # until the games are at all stages
        pass
    return rate(lambda: len(next(playing).moves), seconds)


def _labelling(folder: Path, depth: int, seconds: float) -> Row:
    teacher, random = load_agent(folder, depth=depth), np.random.default_rng(0)
    rows, _ = collect(load_agent(folder), np.arange(64), lambda boards: random.random(len(boards)) < 0.25)

    def label_some() -> int:
        first = random.integers(max(1, rows.size - 4096))
        return label(teacher, rows.take(slice(first, first + 4096))).size

    label_some()
    return Row(f"Labelling at {depth}-ply, one core", rate(label_some, seconds), "boards/s")


def _peer_speeds(binary: Path) -> tuple[float, float]:
    """Its own figures: training over the last quarter, then play."""
    words = ["-n", "4x6patt", "-t", str(_THOUSANDS_OF_GAMES), "-e", "3"]
    with tempfile.TemporaryDirectory() as scratch:
        output = run(binary.resolve(), words, Path(scratch))
    speeds = [float(speed) for speed in re.findall(r"^\d+/\d+ \d+ms ([\d.]+)ops", output, re.MULTILINE)]
    if len(speeds) != _THOUSANDS_OF_GAMES + 3:
        raise InputError(f"tdl2048={binary} did not report its speeds as TDL2048 does")
    return float(np.mean(speeds[-3 - _THOUSANDS_OF_GAMES // 4 : -3])), float(np.mean(speeds[-3:]))
