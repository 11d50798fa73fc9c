"""What the train command says at its end, and its exit code."""

import shlex
import sys
from pathlib import Path

from twenty48.core import interrupt
from twenty48.evaluation.scores import describe
from twenty48.learners.settings import RunConfig
from twenty48.reports.results import Results
from twenty48.runs.job import Job, shortened
from twenty48.storage import record
from twenty48.sweeps import wandb_closing
from twenty48.sweeps.plan import Request
from twenty48.sweeps.sweep import Jobs, Sweep
from twenty48.sweeps.tuning import Tuner


def close_run(request: Request, jobs: Jobs, worked_on: list[Job]) -> int:
    if interrupt.requested.is_set():
        return _stopped()
    logged = _log_reused([request], jobs, worked_on)
    job = jobs.get(request)
    if job and job.status() == "finished" and (result := job.result()):
        if scores := job.scores(result):
            print(describe(scores))
        print(f"Run folder: {job.shown()}")
    _print_trackers(logged, request.config)
    return _name_failures(worked_on)


def close_sweeps(sweeps: list[Sweep], tuners: list[Tuner], jobs: Jobs, worked_on: list[Job]) -> int:
    if interrupt.requested.is_set():
        return _stopped()
    requests = [request for sweep in sweeps for request in sweep.requests]
    logged = _log_reused(requests, jobs, worked_on)
    for sweep in sweeps:
        study, config = sweep.study(), sweep.first.config
        if any((run / record.RESULT).exists() for run in study.runs):
            results, out = Results.of_studies([study], trusted(sweeps)), shortened(sweep.folder) / "report"
            results.report(out)
            if config.tracker.name == "wandb":
                wandb_closing.log_report(out, results.as_recorded, config)
                logged.add(out)
    _print_trackers(logged, (sweeps or tuners)[0].first.config)
    if faults := [tuner.fault for tuner in tuners if tuner.fault]:
        _name_failures(worked_on)
        for fault in faults:
            print(f"error: {fault}", file=sys.stderr)
        return 1
    # A trial that fails is a result of its search, and no error.
    needed = {jobs[each].folder for request in requests for each in request.with_needs() if each in jobs}
    return _name_failures([job for job in worked_on if job.folder in needed])


def trusted(sweeps: list[Sweep]) -> list[str]:
    return sorted({name for sweep in sweeps for request in sweep.requests for name in request.trusted})


def _stopped() -> int:
    print("Stopped. Run the same command again to continue from the checkpoints.", file=sys.stderr)
    return 130


def _log_reused(requests: list[Request], jobs: Jobs, worked_on: list[Job]) -> set[Path]:
    """Give W&B the reused runs that it lacks. Returns the folders of all that this command has logged."""
    logged = {job.folder for job in worked_on}
    for request in requests:
        job = jobs.get(request)
        is_reused = job and job.folder not in logged and request.config.tracker.name == "wandb"
        if job and is_reused and wandb_closing.catch_up(job, request.config):
            logged.add(job.folder)
    return logged


def _print_trackers(logged: set[Path], config: RunConfig) -> None:
    if logged:
        wandb_closing.print_state([*logged], config.output_dir)
        if config.tracker.name == "tensorboard":
            print(f"View: tensorboard --logdir {shlex.quote(str(shortened(config.output_dir)))}")


def _name_failures(jobs: list[Job]) -> int:
    broken = [job for job in jobs if job.status() != "finished"]
    for job in broken:
        result, log = job.result(), job.shown() / record.LOG
        cause = (result.error or f"it is {job.status()}") if result else "it never started"
        if log.exists():
            cause += f" (see {log})"
        print(f"error: {job.shown()}: {cause}", file=sys.stderr)
    return 1 if broken else 0
