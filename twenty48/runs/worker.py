"""The process that trains one job of a sweep."""

import gc
import multiprocessing
import os
import sys
import threading
from pathlib import Path

from twenty48.core import interrupt, sources


def work(job_file: Path, threads: int, environment: dict[str, str]) -> None:
    """Train the job. It saves and stops at a signal, or when its supervisor dies."""
    interrupt.requested.clear()  # a fork inherits the flag
    interrupt.listen()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.set_start_method(None, force=True)  # the user's code gets Python's default
    gc.freeze()  # collecting what was preloaded would only copy its pages

    import numba
    from threadpoolctl import threadpool_limits

    from twenty48.runs.job import Job
    from twenty48.runs.runner import run
    from twenty48.storage import record

    job = Job.model_validate_json(job_file.read_bytes())
    sys.path[:] = job.python_path
    os.chdir(job.working_folder)
    with (job.folder / record.LOG).open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    # What was preloaded has read the environment and the source files as they were then.
    threadpool_limits(threads)
    numba.config.reload_config()
    sources.forget()
    run(job, threads)


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        interrupt.requested.set()
