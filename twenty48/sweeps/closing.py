"""What the train command says at its end."""

import shlex
import sys
from pathlib import Path

from twenty48.core import interrupt
from twenty48.evaluation.scores import describe
from twenty48.reports.results import Results
from twenty48.runs.job import Job, shortened
from twenty48.storage import record
from twenty48.sweeps.inquiry import Inquiry
from twenty48.sweeps.store import Store


def close(inquiries: list[Inquiry], store: Store, worked_on: list[Job], trusted: list[str]) -> int:
    """Report on the studies, or else print the one run's score. Returns the exit code."""
    if interrupt.requested.is_set():
        print("Stopped. Run the same command again to continue from the checkpoints.", file=sys.stderr)
        return 130
    for inquiry in inquiries:
        study, job = inquiry.study(), store.jobs.get(inquiry.requests[0])
        if inquiry.is_sweep and any((member.run / record.RESULT).exists() for member in study.members):
            Results.of_studies([study], trusted).report(shortened(inquiry.folder) / "report")
        elif job and job.status() == "finished" and (result := job.result()):
            if scores := job.scores(result):
                print(describe(scores))
            print(f"Run folder: {job.shown()}")
    if worked_on:
        _print_tracker_commands(worked_on)

    broken = [job for job in worked_on if job.status() != "finished"]
    for job in broken:
        result = job.result()
        cause = (result.error or f"it is {job.status()}") if result else "it never started"
        log = job.shown() / record.LOG
        print(f"error: {job.shown()}: {cause}" + (f" (see {log})" if log.exists() else ""), file=sys.stderr)
    return 1 if broken else 0


def _print_tracker_commands(jobs: list[Job]) -> None:
    output_dir = shortened(Path(jobs[0].values["output_dir"]))
    wandb = output_dir / "wandb"
    ids = [record.read_info(job.folder).id for job in jobs if job.result()]
    if any(any(wandb.glob(f"offline-run-*-{run_id}")) for run_id in ids):
        folder = shlex.quote(str(wandb))
        print(
            f"W&B ran offline.\n  View:   wandb leet {folder}\n  Upload: wandb login && wandb sync {folder}"
        )
    elif jobs[0].values["tracker"]["name"] == "tensorboard":
        print(f"View: tensorboard --logdir {shlex.quote(str(output_dir))}")
