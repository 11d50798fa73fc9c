"""What the train command does: check every job, train what is missing, and report."""

import shlex
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.evaluation.judgement_text import judged_metrics
from twenty48.evaluation.scores import describe
from twenty48.reports.results import Results
from twenty48.runs.job import shortened
from twenty48.runs.wandb_session import take_agents_run
from twenty48.storage import record
from twenty48.storage.study import Study, record_study
from twenty48.sweeps import wandb_closing
from twenty48.sweeps.adapter.composer import Composer, is_slurm
from twenty48.sweeps.adapter.launcher import Launcher, check_settings
from twenty48.sweeps.designs import Design
from twenty48.sweeps.dry_run import dry_run
from twenty48.sweeps.plan import Planner, Request, jobs_of, refuse_idle_keys
from twenty48.sweeps.sweep import Sweep, checked_metric, lone_study, study_folder
from twenty48.sweeps.trainer import Trainer
from twenty48.sweeps.tuning import NoWinner, Tuner


class Outcome(NamedTuple):
    exit_code: int
    studies: Sequence[Study]
    trusted: Sequence[str]  # the modules that their runs need


def execute(
    composer: Composer, designs: list[Design], command: str, configs: Sequence[dict[str, Any]]
) -> Outcome:
    """One run in this process, or a sweep for each study. `configs` take the place of the designs' jobs."""
    master = composer.compose(designs[0].jobs[0])
    check_settings(master.hydra)
    planner = Planner(composer, local=not is_slurm(master.hydra))
    tuners = [Tuner(design, planner) for design in designs if design.space]
    jobs = [job for design in designs if not design.space for job in design.jobs]
    requests = planner.plan(configs or jobs)
    refuse_idle_keys(requests)
    asked = [*requests, *(tuner.first for tuner in tuners)]
    config, is_sweep = asked[0].config, designs[0].is_sweep
    if not is_sweep:
        _check_alone(requests[0])
    sweeps = _sweeps_of(requests, planner) if is_sweep else []
    if any(request.keys.dry_run for request in asked):
        dry_run(config.output_dir, [] if is_sweep else requests, sweeps, tuners)
        return Outcome(0, [], [])
    agents_run = take_agents_run()  # `wandb agent` has made one run, which no job of a sweep may take
    try:
        if is_sweep:
            trainer = Trainer(command, Launcher(master, config.output_dir).launch)
            errors = _train_sweeps(sweeps, tuners, trainer)
        else:
            requests[0].wandb_run, trainer = agents_run, Trainer(command)
            errors = _train_alone(requests[0], trainer)
    except interrupt.Interrupted:
        print("Stopped. Run the same command again to continue from the checkpoints.", file=sys.stderr)
        raise
    wandb_closing.print_state(trainer.logged, config.output_dir)
    if trainer.logged and config.tracker.name == "tensorboard":
        print(f"View: tensorboard --logdir {shlex.quote(str(shortened(config.output_dir)))}")
    for error in dict.fromkeys(errors):
        print(f"error: {error}", file=sys.stderr)
    trusted = sorted({name for sweep in sweeps for name in sweep.trusted})
    return Outcome(1 if errors else 0, [sweep.study() for sweep in sweeps], trusted)


def _check_alone(request: Request) -> None:
    checked_metric(request)
    if request.has_typed("max_seeds"):
        raise InputError("max_seeds needs a sweep: add -m, with arms and seeds")


def _sweeps_of(requests: list[Request], planner: Planner) -> list[Sweep]:
    by_study = defaultdict(list)
    for request in requests:
        by_study[study_folder(request)].append(request)
    return [Sweep(each, planner) for each in by_study.values()]


@interrupt.listening()
def _train_alone(request: Request, trainer: Trainer) -> list[str]:
    def add_to_study() -> None:
        # A run that is only resumed is in its study already, under names that may be newer than its own.
        if request.job and (request.job.extends or not request.resumed):
            record_study(study_folder(request), lone_study([request]))

    trainer.train([request], add_to_study)
    if (job := request.job) and job.status() == "finished" and (result := job.result()):
        if scores := job.scores(result):
            print(describe(scores))
            for name in job.evaluation.metrics:
                print(f"{name}: {'undefined' if scores[name] is None else format(scores[name], ',.6g')}")
            if judgement := result.evaluations[job.evaluation.name].judgement:
                print(judged_metrics(scores, judgement))
        print(f"Run folder: {job.shown()}")
    return _failures([request])


@interrupt.listening()
def _train_sweeps(sweeps: list[Sweep], tuners: list[Tuner], trainer: Trainer) -> list[str]:
    """Each search adds the sweep of its winner."""
    errors = []
    for tuner in tuners:
        try:
            sweeps.append(tuner.search(trainer))
        except NoWinner as error:  # otherwise a trial that fails is a result of the search
            errors += [*_failures(tuner.requests), str(error)]
    for sweep in sweeps:
        sweep.train(trainer)
        errors += _failures(sweep.requests)
        if (study := sweep.study()).has_begun:
            results, out = Results.of_studies([study], sweep.trusted), shortened(sweep.folder) / "report"
            results.report(out)
            if sweep.first.config.tracker.name == "wandb":
                wandb_closing.log_report(out, results.as_recorded, sweep.first.config)
                trainer.logged.add(out)
    return errors


def _failures(requests: list[Request]) -> list[str]:
    """A line for each of these runs, and of their inputs, that has not finished."""
    lines = []
    for job in jobs_of(requests):
        if job.status() != "finished":
            result, log = job.result(), job.shown() / record.LOG
            cause = (result.error or f"it is {job.status()}") if result else "it never started"
            lines.append(f"{job.shown()}: {cause}" + (f" (see {log})" if log.exists() else ""))
    return lines
