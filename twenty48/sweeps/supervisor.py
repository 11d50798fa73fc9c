"""What a launcher runs for each job. It trains in a process of its own, whose death harms no other job."""

import itertools
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import psutil

from twenty48.core import interrupt
from twenty48.core.machine import usable_cores
from twenty48.runs.folder import RunFolder
from twenty48.runs.job import Job
from twenty48.runs.worker import work
from twenty48.storage.locks import lock_if_free, locked

KILLED = "the process was killed"
_REQUEUE_WAIT = 120  # seconds
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
# Starting a process polls all the others, and two threads that poll one at once can lose its exit code.
_polling = threading.Lock()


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
    threads: int | None = None  # None on a cluster, where each job has its own cores
    cards: Sequence[str] = ()
    preload: Sequence[str] = ()  # the modules of a fork server. Without any, each job starts a new Python
    sweep_host: str = field(default_factory=socket.gethostname)
    sweep_process: int = field(default_factory=os.getpid)

    @property
    def on_cluster(self) -> bool:
        return self.threads is None

    def run(self, number: int, variables: Mapping[str, str]) -> None:
        """Train a job with these further environment variables, and record its death if it dies."""
        if self.is_stopped():
            return
        job = self.files.read(number)
        job.folder.mkdir(parents=True, exist_ok=True)
        threads = job.values["threads"] or self.threads or usable_cores()
        with self._least_used_card(job) as card:
            environment = {**os.environ, **variables, **thread_limits(threads)}
            if card:
                environment["CUDA_VISIBLE_DEVICES"] = card
            self._run_process(job, self.files.path(number), threads, environment)
        if self.on_cluster and job.status() == "interrupted" and not self.is_stopped():
            time.sleep(_REQUEUE_WAIT)  # returning now would complete the job before Slurm can requeue it

    def is_stopped(self) -> bool:
        """A cluster's jobs outlive a sweep that is killed. Those on its own machine do not."""
        is_local = not self.on_cluster and socket.gethostname() == self.sweep_host
        is_orphan = is_local and not psutil.pid_exists(self.sweep_process)
        return is_orphan or interrupt.requested.is_set() or self.files.stopped()

    def _run_process(self, job: Job, job_file: Path, threads: int, environment: dict[str, str]) -> None:
        context: Any = multiprocessing.get_context("forkserver" if self.preload else "spawn")
        context.set_forkserver_preload(list(self.preload))
        process = context.Process(target=work, args=(job_file, threads, environment))
        with _polling:
            process.start()
        while not wait([process.sentinel], timeout=0.2):
            if self.is_stopped():
                process.terminate()  # it saves, and ends
        with _polling:
            process.join()
        if not (code := process.exitcode) or self.is_stopped():
            return
        # If it was the fork server that died, the job trains on for as long as `process` is kept.
        if code < 0:
            record_failure(job, f"{KILLED} by {signal.Signals(-code).name}")
        else:
            record_failure(job, f"the process exited with {code}")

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


def thread_limits(threads: int) -> dict[str, str]:
    return dict.fromkeys(_THREAD_LIMITS, str(threads))


def record_failure(job: Job, cause: str) -> None:
    """For a run that could not record its own end. Waits until no process is training it."""
    with locked(job.folder):
        if job.status() != "finished":
            RunFolder(job).fail(cause)


def was_killed(job: Job) -> bool:
    """Whether the run failed because its process was ended from outside, and not by a fault of its own."""
    result = job.result()
    return bool(result and result.error and result.error.startswith(KILLED))
