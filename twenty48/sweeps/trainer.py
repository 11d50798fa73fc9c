"""Training whatever is missing of some requests, their inputs first."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from twenty48.core import interrupt
from twenty48.core.machine import usable_cores
from twenty48.reports.text import counted
from twenty48.runs.folder import RunFolder
from twenty48.runs.job import Job
from twenty48.storage.claims import claiming, claims_locked
from twenty48.storage.locks import locked
from twenty48.sweeps.inputs import on_disk
from twenty48.sweeps.plan import Request, jobs_of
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
        if not (in_order := batches(requests)):
            return
        output_dir = requests[0].config.output_dir
        with claiming(output_dir) as claim:
            for batch in in_order:
                ready = [request for request in batch if request.has_its_inputs]
                with claims_locked(output_dir):
                    jobs = self._store.identify(ready)
                    claim.cover(_folders_used(requests))
                self._take_earlier_runs(jobs)
                if len(jobs) < len({*ready} & {*requests}):
                    runs = f"{len(ready)} jobs are {counted(len(jobs), 'run')}"
                    print(f"{runs}: the rest differ only in names, or in keys without effect.")
                on_identified()
                self._finish(jobs)

    def _take_earlier_runs(self, jobs: list[Job]) -> None:
        for job in jobs:
            action, note = self._store.explain(job)
            if action == "accept":
                with locked(job.folder):
                    RunFolder(job).accept()
            if note:
                print(note, flush=True)

    def _finish(self, jobs: list[Job]) -> None:
        self.logged |= {job.folder for job in jobs if catch_up(job)}
        if waiting := [job for job in jobs if job.status() != "finished"]:
            self.logged |= {job.folder for job in waiting}
            with watching(waiting):
                self._launch(waiting)
        interrupt.check()


def batches(requests: list[Request]) -> list[list[Request]]:
    """Inputs come first, since a run is known by their content. So does a run that lends its weights."""
    lenders: dict[str, Request] = {}
    by_turn = defaultdict(list)
    needed = dict.fromkeys(each for request in requests for each in request.with_needs() if not each.job)
    for request in needed:
        lender = lenders.setdefault(request.training_id, request)
        by_turn[request.level, lender.arm_id != request.arm_id].append(request)
    return [by_turn[turn] for turn in sorted(by_turn)]


def _folders_used(requests: list[Request]) -> set[Path]:
    """Those of these runs, of their inputs and of their judges, as far as they are known yet."""
    configs = (each.config for request in requests for each in request.with_needs() if each.typed_inputs)
    typed = {Path(location) for config in configs for location in on_disk(config).values()}
    typed |= {Path(judge) for each in requests if Path(judge := str(each.config.judge)).is_absolute()}
    return typed | {folder for job in jobs_of(requests) for folder in (job.folder, job.extends) if folder}
