"""Running the product from tests: as a user does, or in this process where that is quicker."""

import subprocess
import sys
import time
from functools import cache

from twenty48.storage import record
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.plan import Planner
from twenty48.sweeps.store import Store
from twenty48.sweeps.trainer import Trainer

QUIET = ["budget=smoke", "tracker=none", "threads=1", "device=cpu"]


@cache
def shipped_composer():
    """Our configs do not change, so tests share the trees that it keeps, as a sweep's jobs do."""
    return Composer("train")


def plan(output_dir, *overrides, conf=()):
    """The checked request, at the smoke budget."""
    defaults = [word for word in QUIET if not any(o.startswith(word.split("=")[0] + "=") for o in overrides)]
    if any(word.startswith("resume=") for word in overrides):
        defaults.remove("budget=smoke")
    composer = Composer("train", [conf]) if conf else shipped_composer()
    return Planner(composer).plan([[*defaults, f"output_dir={output_dir}", *overrides]])[0]


def job(output_dir, *overrides, **options):
    """Its job, once its inputs have been made."""
    request = plan(output_dir, *overrides, **options)
    Trainer("test").train(list(request.needs.values()))
    return Store("test").identify([request])[0]


def note(output_dir, *overrides, **options):
    """What the command says of the runs that are there already."""
    return Store("test").explain(job(output_dir, *overrides, **options))[1]


def train(output_dir, *overrides, status="finished", **options):
    """Train in this process, and return the run's folder."""
    request = plan(output_dir, *overrides, **options)
    Trainer("test").train([request])
    assert request.job.status() == status, request.job.result().error
    return request.job.folder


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
        time.sleep(0.01)
    return value


def curve(folder):
    """The metrics that do not depend on the clock."""
    rows = record.read_metrics(folder)
    timed = ("train_seconds", "cpu_seconds", "speed")
    return [{key: value for key, value in row.items() if key not in timed} for row in rows]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def interrupt(folder):
    """Make a finished run look as if it was stopped after its last checkpoint."""
    edit(folder / record.RESULT, '"finished"', '"interrupted"')
