"""What the train command does: check every job, train what is missing, and report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.core.machine import usable_cores
from twenty48.core.sources import digest
from twenty48.reports.text import counted
from twenty48.runs.job import Job
from twenty48.runs.wandb_session import take_agents_run
from twenty48.storage.study import record_study
from twenty48.sweeps import closing
from twenty48.sweeps.adapter.composer import Composer, is_slurm
from twenty48.sweeps.adapter.launcher import Launcher, check_settings
from twenty48.sweeps.counting import counting
from twenty48.sweeps.designs import Design
from twenty48.sweeps.idle import refuse_idle_keys
from twenty48.sweeps.outcome import Outcome
from twenty48.sweeps.plan import Planner, Request
from twenty48.sweeps.progress import watching
from twenty48.sweeps.reuse import take_earlier_runs
from twenty48.sweeps.store import Store
from twenty48.sweeps.sweep import Sweep, checked_metric, lone_study, study_folder, study_name
from twenty48.sweeps.tuning import Tuner


def train_one(composer: Composer, words: list[str], command: str) -> Outcome:
    """One run and its inputs, in this process."""
    check_settings(composer.compose(words).hydra)
    (request,) = Planner(composer).plan([words])
    refuse_idle_keys([request])
    checked_metric(request)
    if request.has_typed("max_seeds"):
        raise InputError("max_seeds needs a sweep: add -m, with arms and seeds")
    request.wandb_run = take_agents_run()
    store = Store(command)

    def record() -> None:
        # A run that is only resumed is in its study already, under names that may be newer than its own.
        if (job := store.jobs.get(request)) and (job.extends or not request.resumed):
            record_study(study_folder(request, study_name(request)), lone_study([request], store.jobs))

    with interrupt.listening():
        worked_on = carry_out([request], store, _run_here, record)
        code = closing.close_run(request, store.jobs, worked_on)
    return Outcome(exit_code=code, studies=[lone_study([request], store.jobs)], trusted=[*request.trusted])


def train_sweeps(
    composer: Composer, designs: list[Design], command: str, configs: Sequence[dict[str, Any]] = ()
) -> Outcome:
    """A sweep for each study, on Hydra's launcher. `configs` are composed jobs, in place of the designs'."""
    master = composer.compose(designs[0].jobs[0])
    check_settings(master.hydra)
    planner, store = Planner(composer, local=not is_slurm(master.hydra)), Store(command)
    tuners = [Tuner(design, composer, planner, store.jobs) for design in designs if design.space]
    jobs = [job for design in designs if not design.space for job in design.jobs]
    planned = planner.plan(configs or jobs)
    refuse_idle_keys(planned)
    by_study = defaultdict(list)
    for request in planned:
        by_study[study_folder(request, study_name(request))].append(request)
    sweeps = [Sweep(requests, planner, store.jobs) for requests in by_study.values()]
    take_agents_run()  # `wandb agent` has made one run, which no job of a sweep may take for its own
    sources: list[Sweep | Tuner] = [*sweeps, *tuners]
    launcher = Launcher(master, sources[0].folder.parent)
    fewest, most = map(sum, zip(*(source.size for source in sources), strict=True))
    runs = counted(most, "run") if fewest == most else f"{fewest:,} to {most:,} runs"
    print(f"This sweep has {runs}, besides their inputs.", flush=True)

    def reported() -> list[Sweep]:
        return [*sweeps, *(tuner.confirmation for tuner in tuners if tuner.confirmation)]

    def record() -> None:
        for sweep in reported():
            sweep.record()

    rounds = [source.rounds() for source in sources]
    worked_on: list[Job] = []
    with interrupt.listening():
        while not interrupt.requested.is_set():
            if not (requests := [request for each in rounds for request in next(each, [])]):
                break
            worked_on += carry_out(requests, store, launcher.launch, record, launcher.stop)
        code = closing.close_sweeps(reported(), tuners, store.jobs, worked_on)
    return Outcome(
        exit_code=code, studies=[sweep.study() for sweep in reported()], trusted=closing.trusted(reported())
    )


def _run_here(jobs: list[Job]) -> None:
    from twenty48.runs.runner import run

    for job in jobs:
        if not interrupt.requested.is_set():
            run(job, usable_cores())


def _batches(requests: list[Request]) -> list[list[Request]]:
    """Inputs come first, since a run is known by their content. So does a run that lends its weights."""
    trainers: dict[str, Request] = {}
    batches = defaultdict(list)
    for request in requests:
        config = request.config
        training = {key: value for key, value in request.settings.items() if key not in config.after_training}
        trainer = trainers.setdefault(digest(training, config.seed), request)
        batches[request.level, trainer.arm_id != request.arm_id].append(request)
    return [batches[turn] for turn in sorted(batches)]


def carry_out(
    requests: list[Request],
    store: Store,
    launch: Callable[[list[Job]], None] = _run_here,
    on_identified: Callable[[], None] = lambda: None,
    on_stop: Callable[[], None] = lambda: None,
) -> list[Job]:
    """Returns the jobs that needed work."""
    worked_on: list[Job] = []
    needed = dict.fromkeys(each for request in requests for each in request.with_needs())
    for batch in _batches([each for each in needed if each not in store.jobs]):
        if interrupt.requested.is_set():
            break
        store.look_again()
        ready = [request for request in batch if store.is_ready(request)]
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
            with watching(waiting, on_stop=on_stop):
                launch(waiting)
    return worked_on
