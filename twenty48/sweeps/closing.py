"""What the train command says at its end."""

import shlex
import sys
from pathlib import Path

from twenty48.core import interrupt
from twenty48.evaluation.scores import describe
from twenty48.reports.results import Results
from twenty48.runs.job import Job, shortened
from twenty48.storage import record
from twenty48.sweeps import wandb_closing
from twenty48.sweeps.inquiry import Inquiry
from twenty48.sweeps.store import Store


def close(inquiries: list[Inquiry], store: Store, worked_on: list[Job], trusted: list[str]) -> int:
    """Report on the studies, or else print the one run's score. Returns the exit code."""
    if interrupt.requested.is_set():
        print("Stopped. Run the same command again to continue from the checkpoints.", file=sys.stderr)
        return 130
    folders = {job.folder for job in worked_on}
    for inquiry in inquiries:
        study, job, config = inquiry.study(), store.jobs.get(inquiry.requests[0]), inquiry.requests[0].config
        uses_wandb = config.tracker.name == "wandb"
        for request in inquiry.requests if uses_wandb else ():
            earlier = store.jobs.get(request)
            if earlier and earlier.folder not in folders and wandb_closing.catch_up(earlier, request.config):
                folders.add(earlier.folder)
        if inquiry.is_sweep and any((member.run / record.RESULT).exists() for member in study.members):
            results, out = Results.of_studies([study], trusted), shortened(inquiry.folder) / "report"
            results.report(out)
            if uses_wandb:
                wandb_closing.log_report(out, results.as_recorded, config)
                folders.add(out)
        elif job and job.status() == "finished" and (result := job.result()):
            if scores := job.scores(result):
                print(describe(scores))
            print(f"Run folder: {job.shown()}")
    if folders:
        values = next(iter(store.jobs.values())).values
        wandb_closing.print_state([*folders], output_dir := Path(values["output_dir"]))
        if values["tracker"]["name"] == "tensorboard":
            print(f"View: tensorboard --logdir {shlex.quote(str(shortened(output_dir)))}")

    broken = [job for job in worked_on if job.status() != "finished"]
    for job in broken:
        result = job.result()
        cause = (result.error or f"it is {job.status()}") if result else "it never started"
        log = job.shown() / record.LOG
        print(f"error: {job.shown()}: {cause}" + (f" (see {log})" if log.exists() else ""), file=sys.stderr)
    return 1 if broken else 0
