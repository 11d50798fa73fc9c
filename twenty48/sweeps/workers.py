"""This process's end of a `twenty48.runs.worker`."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")

_idle: dict[object, list["_Worker"]] = {}  # by their threads and card. They end when this process does


def run_in_worker(job_file: Path, threads: int, card: str | None, stopped: Callable[[], bool]) -> int:
    """Returns the job's exit code, or minus the signal that killed it."""
    waiting = _idle[threads, card] = [each for each in _idle.get((threads, card), []) if each.is_alive]
    worker = waiting.pop() if waiting else _Worker(threads, card)
    code = None
    try:
        code = worker.begin(job_file)
        while not (code.done() or stopped()):
            time.sleep(0.01)
    finally:
        if code and code.done() and worker.is_alive:
            waiting.append(worker)
        else:
            worker.close()
    return code.result()


class _Worker:
    def __init__(self, threads: int, card: str | None) -> None:
        limits = dict.fromkeys(_THREAD_LIMITS, str(threads)) | (
            {"CUDA_VISIBLE_DEVICES": card} if card else {}
        )
        answers, its_end = os.pipe()  # not its output, to which anything may print
        self._process = subprocess.Popen(
            [sys.executable, "-m", "twenty48.runs.worker", str(threads), str(its_end)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[its_end],
            bufsize=0,
            env=os.environ | limits,
        )
        os.close(its_end)
        assert self._process.stdin
        self._input, self._answers = self._process.stdin, os.fdopen(answers, "rb")

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def begin(self, job_file: Path) -> Future[int]:
        code: Future[int] = Future()
        with suppress(BrokenPipeError):  # its exit code will tell
            self._input.write(json.dumps(str(job_file)).encode() + b"\n")
        wait = self._process.wait
        Thread(target=lambda: code.set_result(int(self._answers.readline() or wait())), daemon=True).start()
        return code

    def close(self) -> None:
        """Waits until its job has saved."""
        self._input.close()
        self._process.wait()
