"""What a Hydra launcher runs. It trains in a child process, so that no job's end can harm another."""

import itertools
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from twenty48.core import interrupt
from twenty48.core.machine import usable_cores
from twenty48.runs.folder import RunFolder
from twenty48.runs.job import Job
from twenty48.storage.locks import lock_if_free, locked
from twenty48.sweeps.workers import run_in_worker

_REQUEUE_WAIT = 120  # seconds


@dataclass(frozen=True)
class JobFiles:
    """A sweep's jobs by number. Files reach other machines, which a signal or a pipe does not."""

    folder: Path

    def path(self, number: int) -> Path:
        return self.folder / f"job-{number}.json"

    def write(self, number: int, job: Job) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.path(number).write_text(job.model_dump_json(), encoding="utf-8")

    def read(self, number: int) -> Job:
        return Job.model_validate_json(self.path(number).read_bytes())

    def stop(self) -> None:
        with suppress(FileNotFoundError):  # no job has been handed over, or all have ended
            (self.folder / "stop").touch()

    def stopped(self) -> bool:
        return (self.folder / "stop").exists()


@dataclass(frozen=True)
class Supervisor:
    files: JobFiles
    threads: int | None  # None on a cluster, where each job has its own cores
    sweep_host: str
    sweep_process: int
    cards: Sequence[str] = ()

    def see_through(self, number: int) -> None:
        job = self.files.read(number)
        on_cluster = self.threads is None
        if not on_cluster and socket.gethostname() == self.sweep_host:  # there, submitit handles signals
            interrupt.listen()
            _end_with(self.sweep_process)

        def stopped() -> bool:
            return interrupt.requested.is_set() or self.files.stopped()

        if stopped():
            return
        threads = job.values["threads"] or self.threads or usable_cores()
        job.folder.mkdir(parents=True, exist_ok=True)
        with self._least_used_card(job) as card:
            code = run_in_worker(self.files.path(number), threads, card, stopped)
        if code and not stopped():
            end = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"
            record_failure(job, f"the process {end}")
        if on_cluster and job.status() == "interrupted" and not stopped():
            time.sleep(_REQUEUE_WAIT)  # returning now would complete the job before Slurm can requeue it

    @contextmanager
    def _least_used_card(self, job: Job) -> Iterator[str | None]:
        if len(self.cards) < 2 or job.device not in ("auto", "cuda"):
            yield None
            return
        for turn, card in enumerate(itertools.cycle(self.cards)):
            with lock_if_free(self.files.folder / f"card-{turn}") as is_ours:
                if is_ours:
                    yield card
                    return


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


def was_killed(job: Job) -> bool:
    """Whether the run failed because its process was ended from outside, and not by a fault of its own."""
    result = job.result()
    return bool(result and result.error and result.error.startswith("the process was killed"))
