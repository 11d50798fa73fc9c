"""Run D at its published settings, as the train command runs it."""

import json
from pathlib import Path

from twenty48.bench.interfaces import TRAIN, compared, timed
from twenty48.bench.rows import BenchSettings, Row
from twenty48.storage import record


def measure(settings: BenchSettings) -> list[Row]:
    words = [*TRAIN, "+exp=runD", "device=cpu", "tracker=none", f"steps={settings.run_d_steps}"]
    words += [f"threads={settings.thread_count}"]

    def speed(python: str, folder: Path) -> float:
        timed(words)(python, folder)
        result = json.loads(next(folder.glob(f"outputs/runs/*/{record.RESULT}")).read_bytes())
        return result["steps"] / result["train_seconds"]

    what = f"Run D's first {settings.run_d_steps:,} steps, threads={settings.thread_count}"
    return [compared(settings, what, "steps/s", speed)]
