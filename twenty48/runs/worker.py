"""A sweep's job in a process of its own: it stops when its standard input closes."""

import signal
import sys

from twenty48.core import interrupt

if __name__ == "__main__":
    interrupt.listen()
    if hasattr(signal, "SIGUSR2"):  # submitit's warning of a pre-emption or a time-out
        signal.signal(signal.SIGUSR2, lambda *_: interrupt.requested.set())
    interrupt.stop_at_end_of_input()

    from pathlib import Path

    from twenty48.runs.job import Job
    from twenty48.runs.runner import run

    job = Job.model_validate_json(Path(sys.argv[1]).read_bytes())
    sys.path[:] = job.python_path
    run(job, threads=int(sys.argv[2]))
