"""What a Hydra launcher runs. It trains in a child process, so that no job's end can harm another."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from hydra.core.hydra_config import HydraConfig

from twenty48 import interrupt, record
from twenty48.runs.folder import RunFolder, locked
from twenty48.runs.job import Job
from twenty48.runs.provenance import usable_cores

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
_REQUEUE_WAIT = 120  # seconds


@dataclass(frozen=True)
class Supervisor:
    jobs: list[Job]
    stop_file: Path  # appears when the sweep is stopped: unlike a signal, it reaches other machines
    threads: int | None  # None on a cluster, where each job has its own cores
    sweep_process: int

    def __call__(self, _config: object) -> None:
        job = self.jobs[HydraConfig.get().job.num]
        on_cluster = self.threads is None
        if not on_cluster:  # there, submitit handles signals, and requeues
            interrupt.listen()
            _end_with(self.sweep_process)

        def stopped() -> bool:
            return interrupt.requested.is_set() or self.stop_file.exists()

        if stopped():
            return
        threads = job.values["threads"] or self.threads or usable_cores()
        job.folder.mkdir(parents=True, exist_ok=True)
        with (
            (job.folder / record.LOG).open("ab") as log,
            subprocess.Popen(
                [sys.executable, "-m", "twenty48.runs.worker", str(threads)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads)),
                bufsize=0,
            ) as child,  # leaving closes its input, which asks it to stop, and waits for it
        ):
            assert child.stdin
            with contextlib.suppress(BrokenPipeError):
                child.stdin.write(job.model_dump_json().encode() + b"\n")
            while child.poll() is None and not stopped():
                time.sleep(0.05)
        if child.returncode and not stopped():
            code = child.returncode
            end = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"
            record_failure(job, f"the process {end}")
        if on_cluster and job.status() == "interrupted" and not stopped():
            time.sleep(_REQUEUE_WAIT)  # returning now would complete the job before Slurm can requeue it


@cache
def _end_with(sweep_process: int) -> None:
    """joblib's workers outlive a sweep that is killed. Ending one closes its child's input, so that saves."""

    def watch() -> None:
        while psutil.pid_exists(sweep_process) and os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    parent = os.getppid()
    if os.getpid() != sweep_process:
        threading.Thread(target=watch, daemon=True).start()


def record_failure(job: Job, cause: str) -> None:
    """For a run that could not record its own end."""
    with locked(job.folder):
        if job.status() != "finished":
            RunFolder(job).fail(cause)
