"""What a launcher runs for each job. It trains in a process of its own, whose death harms no other job."""

import itertools
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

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
class Supervisor:
    folder: Path  # holds the jobs by number. Files reach other machines, which a signal or a pipe does not
    threads: int | None = None  # None on a cluster, where each job has its own cores
    cards: Sequence[str] = ()
    preload: Sequence[str] = ()  # the modules of a fork server. Without any, each job starts a new Python

    def write(self, batch: Mapping[int, Job]) -> None:
        self.folder.mkdir(parents=True)
        for number, job in batch.items():
            self._job_file(number).write_text(job.model_dump_json(), encoding="utf-8")

    def read(self, number: int) -> Job:
        return Job.model_validate_json(self._job_file(number).read_bytes())

    def stop(self) -> None:
        """Stop the jobs, also those that other processes supervise."""
        (self.folder / "stop").touch()

    def is_stopped(self) -> bool:
        return interrupt.requested.is_set() or (self.folder / "stop").exists()

    def run(self, number: int, variables: Mapping[str, str]) -> None:
        """Train a job with these further environment variables, and record its death if it dies."""
        if self.is_stopped():
            return
        job = self.read(number)
        job.folder.mkdir(parents=True, exist_ok=True)
        threads = job.values["threads"] or self.threads or usable_cores()
        with self._least_used_card(job) as card:
            environment = {**os.environ, **variables, **thread_limits(threads)}
            if card:
                environment["CUDA_VISIBLE_DEVICES"] = card
            self._run_process(job, self._job_file(number), threads, environment)
        if self.threads is None and job.status() == "interrupted" and not self.is_stopped():
            time.sleep(_REQUEUE_WAIT)  # returning now would complete the job before Slurm can requeue it

    def _job_file(self, number: int) -> Path:
        return self.folder / f"job-{number}.json"

    def _run_process(self, job: Job, job_file: Path, threads: int, environment: dict[str, str]) -> None:
        multiprocessing.set_start_method(None, force=True)  # joblib's workers have one that no child knows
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
            with lock_if_free(self.folder / f"card-{turn}") as is_ours:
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


def was_cut_off(job: Job) -> bool:
    """Whether the run never began or was ended from outside, and not by a fault of its own."""
    result = job.result()
    was_killed = bool(result and result.error and result.error.startswith(KILLED))
    return was_killed or job.status() not in ("finished", "failed")
