"""`make ablation`, whole."""

from twenty48.bench.interfaces import TRAIN, compared, timed
from twenty48.bench.rows import BenchSettings, Row


def measure(settings: BenchSettings) -> list[Row]:
    return [compared(settings, "make ablation", "s", timed([*TRAIN, "-m", "+study=ablation"]))]
