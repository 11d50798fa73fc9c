"""A process that carries out a sweep's jobs, each in a fork of itself, so that they share its imports.

It reads a job's file name from each line of its input, and answers with the job's exit code. When its input
closes, the job saves and stops.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from twenty48.core import garbage, interrupt, sources

if TYPE_CHECKING:
    from twenty48.runs.job import Job


def serve(threads: int, answers: int) -> None:
    """A job that cannot be forked runs in this process, and is its last."""
    os.set_inheritable(answers, False)
    for line in sys.stdin:
        job = _take(Path(json.loads(line)))
        _import_for(job)
        if not (_can_fork(job) and (child := os.fork())):
            from twenty48.runs.runner import run

            os.close(answers)
            sources.forget()
            interrupt.stop_at_end_of_input()
            return run(job, threads)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        interrupt.requested.clear()
        with suppress(BrokenPipeError):
            os.write(answers, b"%d\n" % code)
    os._exit(0)  # it has written nothing, and unloading torch is slow


def _take(path: Path) -> Job:
    from twenty48.runs.job import Job
    from twenty48.storage import record

    job = Job.model_validate_json(path.read_bytes())
    sys.path[:] = job.python_path
    os.chdir(job.working_folder)
    with (job.folder / record.LOG).open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    return job


def _import_for(job: Job) -> None:
    """But none of the user's modules, so that no job finds in them what another has left."""
    from twenty48.game.batch import legal_moves
    from twenty48.game.boards import sample_boards

    ours = [name for name in job.targets if name.startswith("twenty48.")]
    modules = ["twenty48.runs.runner", "scipy.special", *(name.rpartition(".")[0] for name in ours)]
    if job.values["tracker"]["name"] == "wandb":
        modules += ["wandb", "pandas", "twenty48.evaluation.replay"]
    for name in modules:
        with suppress(ImportError):  # the job itself says what is wrong
            import_module(name)
    if "torch" in sys.modules:
        import_module("torch._dynamo")  # as the first optimiser would
    legal_moves(sample_boards(1))  # Numba sets itself up at the first kernel
    sources.sources(ours)
    gc.freeze()


def _can_fork(job: Job) -> bool:
    """Neither a GPU's driver nor macOS's libraries survive a fork."""
    from twenty48.networks.devices import pick_device

    device = job.device
    on_cpu = (pick_device(device) if device == "auto" else device) == "cpu"
    return sys.platform == "linux" and on_cpu


if __name__ == "__main__":
    garbage.collect_seldom()
    interrupt.listen()
    if hasattr(signal, "SIGUSR2"):  # submitit's warning of a pre-emption or a time-out
        signal.signal(signal.SIGUSR2, lambda *_: interrupt.requested.set())
    serve(*map(int, sys.argv[1:]))
