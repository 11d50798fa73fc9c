"""A sweep's job in a process of its own: it reads the job from standard input, and stops when that closes."""

import os
import signal
import sys
import threading

from twenty48 import interrupt


def _stop_at_end_of_input() -> None:
    while os.read(0, 1):
        pass
    interrupt.requested.set()


if __name__ == "__main__":
    interrupt.listen()
    if hasattr(signal, "SIGUSR2"):  # submitit's warning of a pre-emption or a time-out
        signal.signal(signal.SIGUSR2, lambda *_: interrupt.requested.set())
    description = sys.stdin.readline()
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()

    from twenty48.runs.job import Job
    from twenty48.runs.runner import run

    run(Job.model_validate_json(description), threads=int(sys.argv[1]))
