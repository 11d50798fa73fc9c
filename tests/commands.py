"""Running the product from tests: as a user does, or in this process where that is quicker."""

import subprocess
import sys
import time

from twenty48 import record
from twenty48.config.composer import Composer
from twenty48.runs.runner import run
from twenty48.sweeps.plan import Planner
from twenty48.sweeps.reuse import unfinished

QUIET = ["budget=smoke", "tracker=none", "threads=1", "device=cpu"]


def plan(output_dir, *overrides):
    defaults = [word for word in QUIET if not any(o.startswith(word.split("=")[0] + "=") for o in overrides)]
    return Planner(Composer("train"), "test").plan([[*defaults, f"output_dir='{output_dir}'", *overrides]])[0]


def train(output_dir, *overrides, status="finished"):
    """Train at the smoke budget in this process, and return the run's folder."""
    planned = plan(output_dir, *overrides)
    for entry in unfinished([planned]):
        run(entry.job, threads=1)
    result = record.read_result(planned.job.folder)
    assert result.status == status, result.error
    return planned.job.folder


def start(module, *arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(
        [sys.executable, "-m", f"twenty48.{module}", *map(str, arguments)], text=True, **streams, **options
    )


def command(module, *arguments, code=0, **options):
    """Run a command to its end, check its exit code, and return what it printed."""
    return finish(start(module, *arguments, **options), code)


def finish(process, code=0):
    try:
        output = process.communicate(timeout=400)[0]
    finally:
        process.kill()
    assert process.returncode == code, output
    return output


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return value


def curve(folder):
    """The metrics that do not depend on the clock."""
    rows = record.read_metrics(folder)
    return [
        {key: value for key, value in row.items() if key not in ("train_seconds", "speed")} for row in rows
    ]
