"""The teacher's speeds, by the commands that users call, against TDL2048 where its binary is given."""

import re
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from twenty48.bench.rows import BenchSettings, Row, run, train
from twenty48.core.errors import InputError
from twenty48.storage import record

# Plain TD(0) from zero, as the peer does by default. Both sides do the same amount of it.
_TD0 = (
    "+exp=teacher_small steps=22M teacher.coherence=false teacher.learning_rate=0.1 teacher.cooldown=0 "
    "teacher.trace_decay=0 teacher.retry=0 teacher.baseline_rate=0 teacher.objective.move_reward=0"
)
_THOUSANDS_OF_GAMES = 20


def measure(settings: BenchSettings) -> list[Row]:
    with TemporaryDirectory() as scratch, chdir(scratch):
        return list(_rows(settings))


def _rows(settings: BenchSettings) -> Iterator[Row]:
    peer = _peer_speeds(settings.tdl2048) if settings.tdl2048 else (None, None)
    against = "TDL2048" if settings.tdl2048 else "TDL2048: give tdl2048=PATH"
    one, two = train(_TD0), train(f"{_TD0} seed=1", threads=2)
    printed = run(["-m", "twenty48.evaluate", f"agent={one}", "games=10k", "threads=1"])
    playing = float(printed.partition("Speed:")[2].split()[0].replace(",", ""))
    yield Row("4x6 TD(0) training, one core", _last_speed(one), "moves/s", peer[0], against)
    yield Row("4x6 1-ply play, one core", playing, "moves/s", peer[1], against)
    yield Row("4x6 TD(0) training, two threads", _last_speed(two), "moves/s", _last_speed(one), "one thread")
    labels = f"+exp=labels labels.teacher.agent='{settings.teacher or one}' steps=1"
    boards = train(f"{labels} labels.games_per_shard=64 labels.keep=0.25")
    for depth in (2, 3):
        labelled = train(f"{labels} labels.relabel={boards} labels.keep=1 labels.teacher.depth={depth}")
        yield Row(f"Labelling at {depth}-ply, one core", _last_speed(labelled), "boards/s")


def _last_speed(folder: Path) -> float:
    """Over the last quarter of a run."""
    speeds = [row["speed"] for row in record.read_metrics(folder) if "speed" in row]
    return mean(speeds[3 * len(speeds) // 4 :])


def _peer_speeds(binary: Path) -> tuple[float, float]:
    """Its own figures: training over the last quarter, then play."""
    output = run(["-n", "4x6patt", "-t", str(_THOUSANDS_OF_GAMES), "-e", "3"], str(binary))
    speeds = [float(speed) for speed in re.findall(r"^\d+/\d+ \d+ms ([\d.]+)ops", output, re.MULTILINE)]
    if len(speeds) != _THOUSANDS_OF_GAMES + 3:
        raise InputError(f"tdl2048={binary} did not report its speeds as TDL2048 does")
    return mean(speeds[-3 - _THOUSANDS_OF_GAMES // 4 : -3]), mean(speeds[-3:])
