"""A sweep: check every job, launch what is missing, and report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.core.machine import usable_cores
from twenty48.reports.text import counted
from twenty48.runs.job import Job
from twenty48.runs.wandb_session import take_agents_run
from twenty48.sweeps.adapter.composer import Composer, is_slurm
from twenty48.sweeps.adapter.launcher import Launcher, check_settings
from twenty48.sweeps.closing import close
from twenty48.sweeps.counting import counting
from twenty48.sweeps.designs import read_designs
from twenty48.sweeps.inquiry import Inquiry, asked, study_folder
from twenty48.sweeps.outcome import Outcome
from twenty48.sweeps.plan import Planner, Request
from twenty48.sweeps.progress import watching
from twenty48.sweeps.reuse import take_earlier_runs
from twenty48.sweeps.store import Store
from twenty48.sweeps.tuning import Search


def sweep(
    composer: Composer,
    words: Sequence[str],
    multirun: bool,
    command: str,
    configs: Sequence[dict[str, Any]] = (),
) -> Outcome:
    """Carry out a command line. `configs` are jobs that are composed already, in place of its own."""
    designs = read_designs(composer, words, multirun)
    is_sweep, master = designs[0].is_sweep, composer.compose(designs[0].jobs[0])
    check_settings(master.hydra)
    planner, store = Planner(composer, local=not is_slurm(master.hydra)), Store(command)
    searches = [Search(design, composer, planner, store) for design in designs if design.space]
    jobs = [job for design in designs if not design.space for job in design.jobs]
    by_study = defaultdict(list)
    for request in planner.plan(configs or jobs):
        by_study[study_folder(request)].append(request)
    inquiries = [Inquiry(requests, planner, store, is_sweep=is_sweep) for requests in by_study.values()]
    for inquiry in inquiries:
        inquiry.check_plan()
        if is_sweep and not configs and "seed" not in composer.axes(words):
            inquiry.add_extra_seeds()
        if not is_sweep and asked(inquiry.requests[0], "max_seeds"):
            raise InputError("max_seeds needs a sweep: add -m, with arms and seeds")
    agents_run = take_agents_run()
    if not is_sweep:
        inquiries[0].requests[0].wandb_run = agents_run
    parts: list[Inquiry | Search] = [*inquiries, *searches]
    launcher = Launcher(master, parts[0].folder.parent) if is_sweep else None
    if is_sweep:
        fewest, most = map(sum, zip(*(part.size for part in parts), strict=True))
        print(
            f"This sweep has {f'{fewest:,} to ' * (fewest < most)}{counted(most, 'run')}, "
            "besides their inputs.",
            flush=True,
        )

    def reported() -> list[Inquiry]:
        return [*inquiries, *(search.confirmation for search in searches if search.confirmation)]

    def record() -> None:
        for inquiry in reported():
            inquiry.record()

    rounds = [part.rounds() for part in parts]
    worked_on: list[Job] = []
    with interrupt.listening():
        while not interrupt.requested.is_set() and (
            batch := [each for part in rounds for each in next(part, [])]
        ):
            worked_on += carry_out(batch, store, launcher, record)
        # A trial that fails is a result of the search, unless all do.
        needed = {
            each for inquiry in reported() for request in inquiry.requests for each in request.with_needs()
        }
        if all(search.confirmation for search in searches):
            folders = {store.jobs[request].folder for request in needed if request in store.jobs}
            worked_on = [job for job in worked_on if job.folder in folders or job.status() == "finished"]
        trusted = sorted({name for request in needed for name in request.trusted})
        code = close(reported(), store, worked_on, trusted)
    code = code or int(not all(search.confirmation for search in searches))
    return Outcome(exit_code=code, studies=[inquiry.study() for inquiry in reported()], trusted=trusted)


def carry_out(
    requests: list[Request],
    store: Store,
    launcher: Launcher | None = None,
    on_identified: Callable[[], None] = lambda: None,
) -> list[Job]:
    """Inputs first, because a run is known by their content. Returns the jobs that needed work."""
    worked_on: list[Job] = []
    everything = [
        each
        for each in dict.fromkeys(e for request in requests for e in request.with_needs())
        if each not in store.jobs
    ]
    for _, level in groupby(sorted(everything, key=lambda each: each.level), lambda each: each.level):
        if interrupt.requested.is_set():
            break
        ready = [request for request in level if store.is_ready(request)]
        distinct: dict[object, Job] = {}
        for job in map(store.identify, counting(ready, "Looking for finished runs")):
            distinct.setdefault((job.folder, job.evaluation), job)
        jobs = [*distinct.values()]
        if len(jobs) < len({*ready} & {*requests}):
            print(
                f"{len(ready)} jobs are {counted(len(jobs), 'run')}: the rest "
                "differ only in names, or in keys without effect."
            )
        for note in take_earlier_runs(jobs, {job.folder for job in store.jobs.values()}):
            print(note, flush=True)
        on_identified()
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
