"""A sweep: check every job, launch what is missing, and report."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from twenty48.core import interrupt
from twenty48.runs.job import Job
from twenty48.runs.provenance import usable_cores
from twenty48.storage.study import record_study
from twenty48.sweeps.adapter.composer import Composer, is_slurm
from twenty48.sweeps.adapter.launcher import Launcher, check_settings
from twenty48.sweeps.closing import close
from twenty48.sweeps.outcome import Outcome
from twenty48.sweeps.plan import Planner, Request
from twenty48.sweeps.progress import watching
from twenty48.sweeps.reuse import reuse_notes
from twenty48.sweeps.store import Store
from twenty48.sweeps.studies import studies


def sweep(
    composer: Composer,
    words: Sequence[str],
    multirun: bool,
    command: str,
    configs: Sequence[dict[str, Any]] = (),
) -> Outcome:
    """Carry out a command line. `configs` are jobs that are composed already, in place of its own."""
    jobs, multirun = composer.expand(words, multirun)
    master = composer.compose(jobs[0])
    check_settings(master.hydra)
    requests = Planner(composer, local=not is_slurm(master.hydra)).plan(configs or jobs)
    launcher = Launcher(master, requests[0].config.output_dir) if multirun else None
    store = Store(command)
    with interrupt.listening():
        worked_on = carry_out(requests, store, launcher)
        found, trusted = (
            studies(requests, store.jobs),
            sorted(set().union(*(each.trusted for each in requests))),
        )
        asked = [store.jobs[request] for request in requests if request in store.jobs]
        code = close(found if multirun else {}, asked, worked_on, trusted)
    return Outcome(exit_code=code, studies=[*found.values()], trusted=trusted)


def carry_out(requests: list[Request], store: Store, launcher: Launcher | None = None) -> list[Job]:
    """Inputs first, because a run is known by their content. Returns the jobs that needed work."""
    worked_on: list[Job] = []
    everything = dict.fromkeys(each for request in requests for each in request.with_needs())
    for _, level in groupby(sorted(everything, key=lambda each: each.level), lambda each: each.level):
        if interrupt.requested.is_set():
            break
        ready = [request for request in level if store.is_ready(request)]
        distinct: dict[object, Job] = {}
        for job in map(store.identify, ready):
            distinct.setdefault((job.folder, job.evaluation), job)
        jobs, asked = [*distinct.values()], {*ready} & {*requests}
        if len(jobs) < len(asked):
            print(
                f"{len(ready)} jobs are {len(jobs)} runs: the rest differ only in keys that have no effect."
            )
        for note in reuse_notes(jobs):
            print(note, flush=True)
        # A run that is only resumed is in its study already, under names that may be newer than its own.
        members = [
            each for each in requests if each in asked and (not each.resumed or store.jobs[each].extends)
        ]
        for folder, study in studies(members, store.jobs).items():
            record_study(folder, study)
        if waiting := [job for job in jobs if job.status() != "finished"]:
            worked_on += waiting
            with watching(waiting, on_stop=launcher.stop if launcher else lambda: None):
                (launcher.launch if launcher else _run_here)(waiting)
    return worked_on


def _run_here(jobs: list[Job]) -> None:
    from twenty48.runs.runner import run

    for job in jobs:
        if not interrupt.requested.is_set():
            run(job, usable_cores())
