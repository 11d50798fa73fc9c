"""Training whatever is missing of some requests, their inputs first."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from twenty48.core import interrupt
from twenty48.core.machine import usable_cores
from twenty48.core.sources import digest
from twenty48.reports.text import counted
from twenty48.runs.job import Job
from twenty48.sweeps.plan import Request
from twenty48.sweeps.progress import watching
from twenty48.sweeps.store import Store
from twenty48.sweeps.wandb_closing import catch_up


def run_here(jobs: list[Job]) -> None:
    from twenty48.runs.runner import run

    for job in jobs:
        interrupt.check()
        run(job, usable_cores())


class Trainer:
    def __init__(self, command: str, launch: Callable[[list[Job]], None] = run_here) -> None:
        self._store, self._launch = Store(command), launch
        self.logged: set[Path] = set()  # the folders that this command has given its tracker

    def train(self, requests: list[Request], on_identified: Callable[[], None] = lambda: None) -> None:
        """Give each request its job, unless an input fails, and run the jobs that are not finished."""
        for batch in _batches(requests):
            ready = [request for request in batch if request.has_its_inputs]
            jobs = self._store.jobs_for(ready)
            if len(jobs) < len({*ready} & {*requests}):
                runs = f"{len(ready)} jobs are {counted(len(jobs), 'run')}"
                print(f"{runs}: the rest differ only in names, or in keys without effect.")
            on_identified()
            self.logged |= {job.folder for job in jobs if catch_up(job)}
            if waiting := [job for job in jobs if job.status() != "finished"]:
                self.logged |= {job.folder for job in waiting}
                with watching(waiting):
                    self._launch(waiting)
            interrupt.check()


def _batches(requests: list[Request]) -> list[list[Request]]:
    """Inputs come first, since a run is known by their content. So does a run that lends its weights."""
    lenders: dict[str, Request] = {}
    batches = defaultdict(list)
    needed = dict.fromkeys(each for request in requests for each in request.with_needs() if not each.job)
    for request in needed:
        config = request.config
        training = {key: value for key, value in request.settings.items() if key not in config.after_training}
        lender = lenders.setdefault(digest(training, config.seed), request)
        batches[request.level, lender.arm_id != request.arm_id].append(request)
    return [batches[turn] for turn in sorted(batches)]
